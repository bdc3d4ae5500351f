# docs/kubernetes.md has worked examples. The chart takes no secret as a value: it names Secrets.

image:
  # Required: where you pushed the image that the Dockerfile builds.
  repository: ""
  # The chart's appVersion, if empty.
  tag: ""
  # sha256:…, which holds whatever the tag is moved to.
  digest: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: the text of tregua.toml (--set-file config=tregua.toml). It goes into a ConfigMap.
config: ""

secrets:
  # Required. Given to ingest and sender.
  privateKey: { name: "", key: tregua.key }
  # Given to classifier, reply-gate and writer. `variable` is the one that the config's judge reads.
  modelKey: { name: "", key: api-key, variable: TREGUA_JUDGE_API_KEY }
  # Given to console. Without it, solvers get in only by a personal link, which needs console.url.
  consoleToken: { name: "", key: token }
  # Given to session, for [[alerts]]. Each of `variables`, such as TREGUA_TELEGRAM_TOKEN, is a key of the Secret.
  alerts: { name: "", variables: [] }
  # Given to session as TREGUA_HEARTBEAT_URL.
  heartbeatUrl: { name: "", key: heartbeat-url }

nats:
  # A Secret with each role's URL, under the role's name.
  secret: ""
  # Whether that Secret also has <role>.creds, which is mounted as /run/secrets/tregua/nats.creds.
  credsFiles: false
  # Whether there is a NATS user for the reader role, which runs only if so. `auto` is true for the
  # bundled server, and otherwise looks for `reader` in the Secret. A tool that only renders templates,
  # such as Argo CD, cannot look, and needs `true`.
  hasReader: auto
  # One server with a user for each role, for a trial, in place of `secret`.
  bundled: false
  image: nats:2.11-alpine
  storage: 4Gi
  resources:
    requests: { cpu: 100m, memory: 128Mi }
    limits: { memory: 1Gi }

postgresql:
  # A Secret with two URLs: `session`, the owner's, and `console`, a reader's.
  secret: ""
  # One server with no standby, for a trial, in place of `secret`.
  bundled: false
  image: postgres:17-bookworm
  storage: 8Gi
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }

# For the bundled servers. The cluster's default, if empty.
storageClass: ""

# A ConfigMap of certificate authorities, mounted in /etc/tregua-ca for URLs to name.
caConfigMap: ""

backup:
  # A CronJob that runs `tregua backup` into `claim`.
  enabled: false
  # A PersistentVolumeClaim of your own, so that the backups outlive the release.
  claim: ""
  schedule: "17 3 * * *"
  timeZone: Etc/UTC
  # How many backups stay.
  keep: 14

# Stops every role, and starts one idle pod in which to run `tregua restore`.
maintenance: false

# For the console. It also needs networkPolicy.consoleFrom.
ingress:
  enabled: false
  host: ""
  className: ""
  # The Secret with the host's certificate. Leave it empty only if TLS ends somewhere else.
  tlsSecret: ""
  annotations: {}

# For Tregua's pods, none of which gets its token.
serviceAccount:
  create: false
  # If empty, the release's name with `create`, and otherwise the namespace's default account.
  name: ""
  annotations: {}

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
  # For prompts_dir, or Serbero's database. A role's own list replaces this one.
  extraVolumes: []
  extraVolumeMounts: []
  podAnnotations: {}
  podLabels: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

roles:
  ingest: {}
  session: {}
  classifier: {}
  reply-gate: {}
  writer: {}
  # Unless you set its resources here, it asks for 256Mi and may use 2Gi: it reads three files at once.
  reader: {}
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
    # For session, only with secrets.heartbeatUrl or if the config has [[alerts]].
    alerts: [{ ports: [{ port: 443 }] }]
    # Only with telemetry.otlpEndpoint.
    telemetry: [{ ports: [{ port: 4318 }] }]
