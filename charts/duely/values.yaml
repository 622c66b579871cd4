# values-production.yaml is an example with outside stores. Unknown keys are refused.

fullnameOverride: ""

image:
  repository: duely
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Python modules in the image that hold your handlers and listeners.
handlers: []
# Non-public addresses that jobs and webhooks may call, such as 10.20.0.0/16.
egressAllow: []
# Email notifications need both.
smtp:
  # A Secret with smtp-url, such as smtps://user:password@mail.example.
  existingSecret: ""
  from: ""
# Where people reach Duely, for the links in mails and Slack messages. By default it is the ingress's host.
publicUrl: ""
logLevel: info
# How long finished work is kept.
retention: P30D
# How long the audit log's entries are kept.
auditRetention: P400D
# Secret keys that are lost for good, by the names that a service gives when it refuses to start, such as key-0123abcd.
lostSecretKeys: []
# Give this a new value, such as today's date and time, after restoring a database. Calls are then held until you resume.
restored: ""

# Given to all five services. Each service has its own pair too: a handler's credentials belong in the runner's.
extraEnv: []
extraEnvFrom: []

podAnnotations: {}
nodeSelector: {}
tolerations: []

secrets:
  # A Secret with admin-token, internal-token, metrics-token and secret-key. Empty generates them once.
  # Set it if you deploy through `helm template`, as Argo CD does: that cannot see what was generated before.
  existingSecret: ""

# The public API. In each service, `replicas` counts only while autoscaling is off.
gateway:
  replicas: 1
  terminationGraceSeconds: 30
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}
  extraEnv: []
  extraEnvFrom: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 70

# Turns due times into runs.
scheduler:
  # Without the ticker, only the CronJob dispatches, once a minute.
  ticker: true
  replicas: 1
  terminationGraceSeconds: 30
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}
  extraEnv: []
  extraEnvFrom: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 70

# Calls jobs.
runner:
  # Calls in flight in each replica.
  slots: 2000
  replicas: 1
  # Keep it 60 s above your longest job timeout: 3660 covers any job. A call that is killed is ambiguous.
  terminationGraceSeconds: 90
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 1Gi}
  extraEnv: []
  extraEnvFrom: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 70
    # With keda.prometheusUrl set, one replica is also asked for per this many waiting runs.
    waitingPerReplica: 500

# Delivers events.
notifier:
  replicas: 1
  terminationGraceSeconds: 90
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}
  extraEnv: []
  extraEnvFrom: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 70
    # With keda.prometheusUrl set, one replica is also asked for per this many waiting deliveries.
    waitingPerReplica: 500

# Takes bulk files and writes their summaries.
batch:
  replicas: 1
  terminationGraceSeconds: 90
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 1Gi}
  extraEnv: []
  extraEnvFrom: []
  autoscaling:
    enabled: false
    minReplicas: 2
    maxReplicas: 6
    cpuPercent: 70

# The CronJob that runs `duely tick` each minute.
tick:
  enabled: true
  # A stuck Job holds back later ones until this ends it.
  deadlineSeconds: 55
  resources:
    requests: {cpu: 50m, memory: 96Mi}
    limits: {memory: 256Mi}

# Each bundled store is one pod with one volume, and has no backup.
# storage.size is for the first install. Empty means 64Gi for Postgres, 32Gi for Kafka and 16Gi for S3; an upgrade keeps what
# is there. doc/operations.md says how much you need, and how to grow a volume.
postgres:
  bundled: true
  image: postgres:18
  storage: {size: "", className: ""}
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  # Unless bundled: a Secret with gateway-database-url, scheduler-database-url and so on.
  existingSecret: ""
  # Unless bundled: a Secret with ca.crt, the authority of the server's certificate. With it, sslmode is verify-full by default.
  caSecret: ""

kafka:
  bundled: true
  image: apache/kafka:4.4.0
  storage: {size: "", className: ""}
  resources:
    requests: {cpu: 100m, memory: 768Mi}
    limits: {memory: 1Gi}
  topicPrefix: duely.
  partitions: 6
  # The rest is for an outside Kafka.
  bootstrap: []
  # For topics that Duely creates. Unset, they get up to three replicas, with two in sync.
  replication: null
  minInsyncReplicas: null
  securityProtocol: PLAINTEXT
  saslMechanism: SCRAM-SHA-512
  # A Secret with username and password, for SASL.
  existingSecret: ""
  # A Secret with ca.crt, if the brokers' certificates come from a private authority.
  caSecret: ""

s3:
  bundled: true
  image: chrislusf/seaweedfs:4.18
  storage: {size: "", className: ""}
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
  # The bundled store creates the bucket. An outside one must exist.
  bucket: duely
  prefix: ""
  region: us-east-1
  # Unless bundled: empty means AWS.
  endpoint: ""
  # Unless bundled: a Secret with s3-access-key-id and s3-secret-access-key. Empty uses the pod's cloud identity.
  existingSecret: ""
  # Unless bundled: a Secret with ca.crt, if the store's certificate comes from a private authority.
  caSecret: ""
  # For the batch service's ServiceAccount, to give it that identity.
  serviceAccountAnnotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may call the gateway. Empty means anyone.
  gatewayFrom: []
  # Peers that may reach every service, to read /metrics.
  metricsFrom: []

ingress:
  enabled: false
  className: ""
  host: ""
  tlsSecret: ""
  annotations: {}

# Metrics for each job, with partners' names for their jobs as labels. Up to 5,500 more series from each runner.
jobMetrics: false

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# A PrometheusRule. It needs the ServiceMonitor.
alerts:
  enabled: false
  labels: {}
  # Where your people can open doc/operations.md. Each alert links to its heading there.
  runbookUrl: doc/operations.md
  # Alerts to leave out, such as those that you replace with your own thresholds.
  without: []

# A ConfigMap for Grafana's dashboard sidecar. It needs the ServiceMonitor.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

tracing:
  # An OTLP/HTTP collector, such as http://collector.monitoring:4318. Empty exports nothing.
  otlpEndpoint: ""
  # The share of runs that are traced, from 0 to 1.
  sample: 1

keda:
  # The Prometheus that scrapes the ServiceMonitor. With it, KEDA scales the runner and the notifier instead of an HPA.
  prometheusUrl: ""

dev:
  # Makes the services' root filesystem writable, for skaffold's sync.
  sourceSync: false
