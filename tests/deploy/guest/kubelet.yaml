apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Only the test's own network namespace can reach it.
authentication: { anonymous: { enabled: true }, webhook: { enabled: false } }
authorization: { mode: AlwaysAllow }
cgroupDriver: cgroupfs
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
resolvConf: ""
makeIPTablesUtilChains: false
localStorageCapacityIsolation: false
runtimeRequestTimeout: 10m
# No image could be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: { memory.available: 50Mi }
# Routine work is costly under emulation.
syncFrequency: 10m
nodeStatusUpdateFrequency: 1m
containerLogMonitorInterval: 10m
