# docs/deploying.md has worked examples. The chart takes no secret as a value: it names Secrets.

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: the text of tregua.toml (--set-file config=tregua.toml). It goes into a ConfigMap.
config: ""

secrets:
  # Required. Given to ingest and sender.
  privateKey: { name: "", key: tregua.key }
  # Given to classifier, reply-gate and writer. `variable` is the one that the config's judge reads.
  modelKey: { name: "", key: api-key, variable: TREGUA_JUDGE_API_KEY }
  # Given to console, which is off without it.
  consoleToken: { name: "", key: token }

nats:
  # A Secret with each role's URL, under the role's name.
  secret: ""
  # Whether that Secret also has <role>.creds, which is mounted as /run/secrets/tregua/nats.creds.
  credsFiles: false
  # One server with a user for each role, for a trial, in place of `secret`.
  bundled: false
  image: nats:2.11-alpine
  storage: 4Gi

postgresql:
  # A Secret with two URLs: `session`, the owner's, and `console`, a reader's.
  secret: ""
  # One server with no backups, for a trial, in place of `secret`.
  bundled: false
  image: postgres:17-bookworm
  storage: 8Gi

# For the bundled servers. The cluster's default, if empty.
storageClass: ""

# A ConfigMap of certificate authorities, mounted in /etc/tregua-ca for URLs to name.
caConfigMap: ""

telemetry:
  # An OTLP/HTTP collector, such as http://jaeger.observability:4318. No traces, if empty.
  otlpEndpoint: ""
  logFormat: json

# For every role. An entry in `roles` overrides any of these for one role.
defaults:
  replicas: 1
  # none, hpa (on CPU) or keda (on queue lag; not for console).
  autoscaler: none
  # With an autoscaler, `replicas` is the least.
  maxReplicas: 8
  targetCPU: 70
  targetLag: 32
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 512Mi }
  env: []
  podAnnotations: {}
  nodeSelector: {}
  tolerations: []
  affinity: {}

roles:
  ingest: {}
  session: {}
  classifier: {}
  reply-gate: {}
  writer: {}
  sender: {}
  console: {}

keda:
  # host:port of NATS's monitoring endpoint, on a headless Service. Known, if NATS is bundled.
  natsMonitoring: ""
  natsAccount: $G

networkPolicy:
  enabled: true
  # Peers that may reach port 8480 of every role, such as Prometheus.
  monitoringFrom: []
  # Peers that may reach the console, such as an ingress controller.
  consoleFrom: []
  # Egress rules, each given only to the roles that need it. Add `to` to narrow one.
  egress:
    dns: [{ ports: [{ port: 53, protocol: UDP }, { port: 53 }] }]
    nats: [{ ports: [{ port: 4222 }] }]
    postgresql: [{ ports: [{ port: 5432 }] }]
    # Also attachment hosts and the push server.
    relays: [{ ports: [{ port: 443 }] }]
    # Only with secrets.modelKey. For a model that needs no key, use `keylessModel`.
    model: [{ ports: [{ port: 443 }] }]
    keylessModel: []
    # Only with telemetry.otlpEndpoint.
    telemetry: [{ ports: [{ port: 4318 }] }]
