{{- if or .Values.apiKeys.values .Values.database.url }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "quietbeam.metadata" . | nindent 2 }}
data:
  {{- with .Values.apiKeys.values }}
  api-keys: {{ join "," . | b64enc | quote }}
  {{- end }}
  {{- with .Values.database.url }}
  database-url: {{ b64enc . | quote }}
  {{- end }}
{{- end }}
