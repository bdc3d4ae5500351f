{{- $name := include "tregua.name" . }}
{{- range $role, $it := include "tregua.running" . | fromYaml }}
{{- if and (ne $it.autoscaler "none") (gt (int $it.replicas) (int $it.maxReplicas)) }}
{{- fail (printf "%s has more replicas than maxReplicas; raise roles.%[1]s.maxReplicas" $role) }}
{{- end }}

{{- if eq $it.autoscaler "hpa" }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "tregua.metadata" (list $ $role) | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-{{ $role }} }
  minReplicas: {{ $it.replicas }}
  maxReplicas: {{ $it.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ $it.targetCPU }} }

{{- else if eq $it.autoscaler "keda" }}
{{- if not $it.streams }}
{{- fail (printf "%s works no queue; set roles.%[1]s.autoscaler to none or hpa" $role) }}
{{- end }}
{{- $bundled := $.Values.nats.bundled | ternary (printf "%s-nats.%s.svc:8222" $name $.Release.Namespace) "" }}
{{- $endpoint := $.Values.keda.natsMonitoring | default $bundled | required "set keda.natsMonitoring to NATS's monitoring host:port" }}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{- include "tregua.metadata" (list $ $role) | nindent 2 }}
spec:
  scaleTargetRef: { name: {{ $name }}-{{ $role }} }
  minReplicaCount: {{ $it.replicas }}
  maxReplicaCount: {{ $it.maxReplicas }}
  triggers:
    {{- range $it.streams }}
    - type: nats-jetstream
      metadata:
        natsServerMonitoringEndpoint: {{ quote $endpoint }}
        account: {{ quote $.Values.keda.natsAccount }}
        stream: {{ . }}
        consumer: {{ $role }}
        lagThreshold: {{ int $it.targetLag | quote }}
    {{- end }}
{{- end }}
{{- end }}
