{{- $sqlite := include "quietbeam.sqlite" . }}
{{- if and $sqlite (gt (int .Values.replicas) 1) }}
{{- fail "replicas cannot share SQLite; set database.url or database.existingSecret" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "quietbeam.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: {{ if $sqlite }}Recreate{{ else }}RollingUpdate{{ end }}
  selector:
    matchLabels:
      {{- include "quietbeam.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "quietbeam.selector" . | nindent 8 }}
      annotations:
        # Restarts the pods when a secret changes.
        checksum/secret: {{ include (print .Template.BasePath "/secret.yaml") . | sha256sum }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: quietbeam
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: QUIETBEAM_DRAIN_TIMEOUT
              value: {{ .Values.drainSeconds }}s
            {{- if or .Values.apiKeys.values .Values.apiKeys.existingSecret }}
            - name: QUIETBEAM_API_KEY
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.apiKeys.existingSecret | default (include "quietbeam.name" .) }}
                  key: api-keys
            {{- end }}
            {{- if not $sqlite }}
            - name: QUIETBEAM_DATABASE
              valueFrom:
                secretKeyRef:
                  name: {{ .Values.database.existingSecret | default (include "quietbeam.name" .) }}
                  key: database-url
            {{- end }}
            {{- range $name, $value := .Values.env }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            # Lets the Service stop sending requests here before the pod starts to refuse them.
            preStop:
              sleep: {seconds: 5}
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if $sqlite }}
            - {name: data, mountPath: /data}
            {{- end }}
      volumes:
        # HDF5 uploads are read from a temporary file.
        - name: tmp
          emptyDir: {}
        {{- if $sqlite }}
        - name: data
          persistentVolumeClaim:
            claimName: {{ include "quietbeam.name" . }}
        {{- end }}
