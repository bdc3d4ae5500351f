# The values for the emulated node. The release's chart knows all of them.
image: { pullPolicy: Never }
secrets: { privateKey: { name: own }, consoleToken: { name: own } }
nats: { bundled: true }
postgresql: { bundled: true }
defaults: { resources: { requests: { cpu: 20m } } }
caConfigMap: authorities
