{{- define "tregua.service" -}}
args: [run, --config, /etc/tregua/tregua.toml, --role, {{ . }}, --listen, "0.0.0.0:8480"]
ports: [{ name: http, containerPort: 8480 }]
startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150 }
livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 4 }
{{- end -}}

{{- range $role, $it := include "tregua.running" . | fromYaml }}
{{- $pod := dict "root" $ "component" $role "like" $role }}
{{- $_ := set $pod "secrets" (include "tregua.secrets" (list $ $role) | fromJsonArray) }}
{{- $_ := set $pod "container" (include "tregua.service" $role | fromYaml) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "tregua.metadata" (list $ $role) | nindent 2 }}
  {{- if eq $it.autoscaler "none" }}
  annotations: { tregua/replicas: {{ int $it.replicas | quote }} }
  {{- end }}
spec:
  {{- if eq $it.autoscaler "none" }}
  {{- include "tregua.replicas" (list $ $role) | nindent 2 }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "tregua.selector" (list $ $role) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tregua.podLabels" $pod | nindent 8 }}
      annotations:
        {{- $own := dict "checksum/config" (sha256sum $.Values.config) "prometheus.io/scrape" "true" "prometheus.io/port" "8480" }}
        {{- mergeOverwrite $own $it.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "tregua.podSpec" $pod | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tregua.selector" (list $ $role) | nindent 14 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tregua.metadata" (list $ $role) | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "tregua.selector" (list $ $role) | nindent 6 }}
{{- end }}
