# See docs/install.md. Only brokers is required, and the image if the nodes lack it.

# Bootstrap servers of one cluster, as a list or as HOST:PORT,HOST:PORT. For TLS, SASL
# or more clusters, use config.clusters.
brokers: []

image:
  repository: rackpulse # as built from the Dockerfile; none is published
  tag: latest
  digest: "" # such as sha256:..., in place of the tag
  pullPolicy: IfNotPresent
imagePullSecrets: [] # such as [{name: registry}]

# The config file, with the keys of rackpulse.example.yaml. It goes into a ConfigMap.
# Until it has a sign-in, Rackpulse listens on its pod's loopback only, and there is no
# Service: use kubectl port-forward.
config: {}

# In place of config: an existing Secret with rackpulse.yaml and the files that it
# names. That file must have a sign-in.
configSecret: ""

# Existing Secrets to mount. The config names their files as /secrets/NAME/KEY.
secrets: []

# Variables from existing Secrets, such as
#   RACKPULSE_READ_TOKEN: {name: rackpulse-tokens, key: read}
secretEnv: {}

# Variables that are not secret.
env:
  GOMEMLIMIT: 800MiB # keep it at about four fifths of resources.limits.memory

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

kubernetes:
  # Watches this Kubernetes cluster for each client's pod, service, team and zone.
  enabled: true
  # Watches only these, with a Role in each. With none, a ClusterRole covers them all.
  namespaces: []

rbac:
  create: true
  # With kubernetes.namespaces, whether a ClusterRole still grants nodes, for their
  # zones, and namespaces, for their team labels.
  clusterRole: true

serviceAccount:
  create: true
  name: "" # the Deployment's name by default
  annotations: {} # such as the IAM role for Amazon MSK

persistence:
  enabled: true # false loses all history with the pod, unless Litestream restores it
  size: 10Gi
  # SQLite needs a block device. Name a class if the default is NFS, EFS, Azure Files or the like.
  storageClass: ""
  existingClaim: ""

# Replicates the database, and restores it to an empty volume. It needs Kubernetes 1.29.
# See docs/operating.md.
litestream:
  enabled: false
  # The replica, with Litestream's own keys, such as {url: s3://BUCKET/rackpulse}. Each
  # release needs its own path. It goes into a ConfigMap, so write a secret as ${VARIABLE}.
  replica: {}
  # These three work as above, but only Litestream gets them. For S3:
  #   LITESTREAM_ACCESS_KEY_ID: {name: rackpulse-s3, key: id}
  #   LITESTREAM_SECRET_ACCESS_KEY: {name: rackpulse-s3, key: secret}
  secretEnv: {}
  secrets: []
  env: {}
  image:
    repository: litestream/litestream
    tag: 0.5.16
    digest: ""
    pullPolicy: IfNotPresent
  runAsUser: 10001 # that of Rackpulse's image, as they share the files. On OpenShift, set it to null
  resources:
    requests: {cpu: 20m, memory: 64Mi}
    limits: {memory: 512Mi}

service:
  type: ClusterIP
  port: 8080
  annotations: {}

# It needs a sign-in. Its address is the default of config.public_url.
ingress:
  enabled: false
  host: ""
  path: /
  className: ""
  tlsSecret: "" # an existing Secret with the host's certificate
  annotations: {}

# For the Prometheus Operator. It sends secretEnv.RACKPULSE_READ_TOKEN.
serviceMonitor:
  enabled: false
  labels: {} # those that your Prometheus selects
  interval: 30s
  params: {} # of /metrics, such as max_partition_series: ["200000"]

# These meet the "restricted" Pod Security Standard. On OpenShift, set fsGroup to null.
podSecurityContext:
  runAsNonRoot: true
  fsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podLabels: {}
podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""

# The name of the objects. By default the release's, with -rackpulse unless it has that word.
fullnameOverride: ""
