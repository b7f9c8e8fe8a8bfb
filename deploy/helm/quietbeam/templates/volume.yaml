{{- if include "quietbeam.sqlite" . }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "quietbeam.metadata" . | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
spec:
  accessModes: [ReadWriteOnce]
  {{- with .Values.volume.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ .Values.volume.size }}
{{- end }}
