# The values that the trial install leaves out.
nats: { secret: nats-urls, credsFiles: true, hasReader: true }
postgresql: { secret: database-urls }
caConfigMap: authorities
image: { pullSecrets: [{ name: registry }] }
secrets: { heartbeatUrl: { name: heartbeat } }
serviceAccount: { create: true, name: mediator, annotations: { team: disputes } }
backup: { enabled: true, claim: backups }
ingress: { enabled: true, host: disputes.example.org, className: public, tlsSecret: console-tls }
telemetry: { otlpEndpoint: "http://jaeger.observability:4318" }
defaults:
  replicas: 2
  env: [{ name: TREGUA_LOG, value: debug }]
  podAnnotations: { team: disputes }
  podLabels: { team: disputes }
  priorityClassName: mediation
  extraVolumes: [{ name: prompts, configMap: { name: prompts } }]
  extraVolumeMounts: [{ name: prompts, mountPath: /prompts, readOnly: true }]
  nodeSelector: { pool: general }
  tolerations: [{ key: spot, operator: Exists }]
roles:
  classifier: { autoscaler: hpa, resources: { requests: { cpu: 500m } } }
networkPolicy:
  monitoringFrom: [{ namespaceSelector: { matchLabels: { name: observability } } }]
  consoleFrom: [{ namespaceSelector: { matchLabels: { name: ingress } } }]
