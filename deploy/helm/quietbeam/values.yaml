# More than one needs a database.
replicas: 1

image:
  # Where you pushed the image that the Dockerfile builds.
  repository: quietbeam
  # Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Keys that callers must give. With none, the service makes one, which `quietbeam key` shows.
apiKeys:
  values: []
  # Or a Secret of yours, whose entry `api-keys` holds them with commas between.
  existingSecret: ""

# PostgreSQL. With none, the store is SQLite on a volume.
database:
  # postgres://USER:PASSWORD@HOST/NAME
  url: ""
  # Or a Secret of yours, whose entry `database-url` holds it.
  existingSecret: ""

# The volume for SQLite. It is kept when the release is uninstalled.
volume:
  size: 20Gi
  storageClass: ""

# The service starts a compute thread for each CPU of the limit.
resources:
  requests:
    cpu: "1"
    memory: 2Gi
  limits:
    cpu: "4"
    memory: 8Gi

# How long the requests in hand may take when a pod stops.
drainSeconds: 30

# Further settings, such as QUIETBEAM_RETENTION: 30d
env:
  QUIETBEAM_LOG_JSON: "true"

service:
  type: ClusterIP
  port: 8080

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
