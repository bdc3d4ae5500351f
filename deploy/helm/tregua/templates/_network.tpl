{{- define "tregua.peer" -}}
{{- dict "podSelector" (dict "matchLabels" (include "tregua.selector" . | fromYaml)) | toJson -}}
{{- end -}}

{{/* networkPolicy.egress, with the rule for a bundled server narrowed to its pod. */}}
{{- define "tregua.destinations" -}}
{{- $out := deepCopy .Values.networkPolicy.egress }}
{{- range $server, $port := dict "nats" 4222 "postgresql" 5432 }}
{{- if (get $.Values $server).bundled }}
{{- $peer := include "tregua.peer" (list $ $server) | fromJson }}
{{- $_ := set $out $server (list (dict "to" (list $peer) "ports" (list (dict "port" $port)))) }}
{{- end }}
{{- end }}
{{- set $out "alerts" (dig "alerts" (list (dict "ports" (list (dict "port" 443)))) $out) | toJson }}
{{- end -}}

{{- define "tregua.databaseEgress" -}}
{{- $out := include "tregua.destinations" . | fromJson }}
{{- concat $out.dns $out.postgresql | default list | toJson }}
{{- end -}}

{{/* It takes the root context and a role. */}}
{{- define "tregua.egress" -}}
{{- $values := (first .).Values }}
{{- $it := get (include "tregua.roles" (first .) | fromYaml) (last .) }}
{{- $out := include "tregua.destinations" (first .) | fromJson }}
{{- $hasAlerts := regexMatch "(?m)^[^#\\w]*alerts\\W*(\\]\\]|=)" $values.config }}
{{- $egress := concat $out.dns $out.nats }}
{{- if $it.database }}{{ $egress = concat $egress $out.postgresql }}{{ end }}
{{- if $it.privateKey }}{{ $egress = concat $egress $out.relays }}{{ end }}
{{- if $it.model }}{{ $egress = concat $egress (empty $values.secrets.modelKey.name | ternary $out.keylessModel $out.model) }}{{ end }}
{{- if and $it.alerts (or $hasAlerts ($values.secrets.heartbeatUrl).name) }}{{ $egress = concat $egress $out.alerts }}{{ end }}
{{- if $values.telemetry.otlpEndpoint }}{{ $egress = concat $egress $out.telemetry }}{{ end }}
{{- $egress | default list | toJson }}
{{- end -}}

{{/* It takes the root context, a component, and its ingress and egress rules. */}}
{{- define "tregua.policySpec" -}}
podSelector:
  matchLabels: {{- include "tregua.selector" (slice . 0 2) | nindent 4 }}
policyTypes: [Ingress, Egress]
ingress: {{- index . 2 | toYaml | nindent 2 }}
egress: {{- index . 3 | toYaml | nindent 2 }}
{{- end -}}

{{- define "tregua.policy" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tregua.metadata" (slice . 0 2) | nindent 2 }}
spec: {{- include "tregua.policySpec" . | nindent 2 }}
{{- end -}}

{{/*
A policy that lasts as long as a hook's pod. It takes the root context, a component, the hook's events
and the egress rules. Its name differs from that of the migration's policy in 0.1.0, which is no hook.
*/}}
{{- define "tregua.hookPolicy" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "tregua.name" (first .) }}-{{ index . 1 }}-hook
  labels: {{- include "tregua.labels" (slice . 0 2) | nindent 4 }}
  annotations: {{- include "tregua.hook" (list (index . 2) -1) | nindent 4 }}
spec: {{- include "tregua.policySpec" (list (first .) (index . 1) list (last .)) | nindent 2 }}
{{- end -}}
