# What each role holds, and the streams that it works.
ingest: { privateKey: true, streams: [TREGUA_LOOK_UP, TREGUA_FETCH] }
session: { database: true, alerts: true, streams: [TREGUA_INPUTS, TREGUA_DEAD] }
classifier: { model: true, streams: [TREGUA_CLASSIFY] }
reply-gate: { model: true, streams: [TREGUA_GATE] }
writer: { model: true, streams: [TREGUA_WRITE] }
reader:
  streams: [TREGUA_READ]
  # Not in values.yaml, which `helm upgrade --reuse-values` does not read.
  defaults: { resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 2Gi } } }
sender: { privateKey: true, streams: [TREGUA_SEND, TREGUA_TAKE] }
console: { database: true, consoleToken: true, streams: [] }
