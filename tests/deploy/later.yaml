# The values that the emulated installation gains after its upgrade.
backup: { enabled: true, claim: backups }
serviceAccount: { create: true }
defaults:
  extraVolumes: [{ name: catalogs, configMap: { name: catalogs } }]
  extraVolumeMounts: [{ name: catalogs, mountPath: /prompts/catalogs, readOnly: true }]
