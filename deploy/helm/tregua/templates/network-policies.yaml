{{- define "tregua.peer" -}}
{{- dict "podSelector" (dict "matchLabels" (include "tregua.selector" . | fromYaml)) | toJson -}}
{{- end -}}

{{- /* It takes the root context, a component, and its ingress and egress rules. */ -}}
{{- define "tregua.policy" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tregua.metadata" (slice . 0 2) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tregua.selector" (slice . 0 2) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress: {{- index . 2 | toYaml | nindent 4 }}
  egress: {{- index . 3 | toYaml | nindent 4 }}
{{- end -}}

{{- if .Values.networkPolicy.enabled }}
{{- $out := deepCopy .Values.networkPolicy.egress }}
{{- $ports := dict "nats" (list (dict "port" 4222)) "postgresql" (list (dict "port" 5432)) }}
{{- range $server, $port := $ports }}
{{- if (get $.Values $server).bundled }}
{{- $_ := set $out $server (list (dict "to" (list (include "tregua.peer" (list $ $server) | fromJson)) "ports" $port)) }}
{{- end }}
{{- end }}

{{- /* With --reuse-values, the values of an older chart have no rule for alerts. */}}
{{- $toAlerts := dig "alerts" (list (dict "ports" (list (dict "port" 443)))) $out }}
{{- $hasAlerts := regexMatch "(?m)^[^#\\w]*alerts\\W*(\\]\\]|=)" .Values.config }}

{{- $natsClients := list }}
{{- $databaseClients := list (include "tregua.peer" (list $ "migrate") | fromJson) }}
{{- $usesKeda := false }}
{{- range $role, $it := include "tregua.roles" . | fromYaml }}
{{- $peer := include "tregua.peer" (list $ $role) | fromJson }}
{{- $natsClients = append $natsClients $peer }}
{{- $usesKeda = or $usesKeda (eq $it.autoscaler "keda") }}

{{- $egress := concat $out.dns $out.nats }}
{{- if $it.database }}
{{- $egress = concat $egress $out.postgresql }}
{{- $databaseClients = append $databaseClients $peer }}
{{- end }}
{{- if $it.privateKey }}{{ $egress = concat $egress $out.relays }}{{ end }}
{{- if $it.model }}{{ $egress = concat $egress (empty $.Values.secrets.modelKey.name | ternary $out.keylessModel $out.model) }}{{ end }}
{{- if and $it.alerts $hasAlerts }}{{ $egress = concat $egress $toAlerts }}{{ end }}
{{- if $.Values.telemetry.otlpEndpoint }}{{ $egress = concat $egress $out.telemetry }}{{ end }}

{{- /* A rule with no peers would admit everyone. */}}
{{- $ingress := list }}
{{- with concat $.Values.networkPolicy.monitoringFrom (eq $role "console" | ternary $.Values.networkPolicy.consoleFrom list) }}
{{- $ingress = list (dict "from" . "ports" (list (dict "port" 8480))) }}
{{- end }}
{{- include "tregua.policy" (list $ $role $ingress $egress) }}
{{- end }}

{{- include "tregua.policy" (list $ "migrate" list (concat $out.dns $out.postgresql)) }}

{{- if .Values.nats.bundled }}
{{- $ingress := list (dict "from" $natsClients "ports" $ports.nats) }}
{{- if $usesKeda }}
{{- $keda := dict "namespaceSelector" dict "podSelector" (dict "matchLabels" (dict "app" "keda-operator")) }}
{{- $ingress = append $ingress (dict "from" (list $keda) "ports" (list (dict "port" 8222))) }}
{{- end }}
{{- include "tregua.policy" (list $ "nats" $ingress list) }}
{{- end }}

{{- if .Values.postgresql.bundled }}
{{- include "tregua.policy" (list $ "postgresql" (list (dict "from" $databaseClients "ports" $ports.postgresql)) list) }}
{{- end }}
{{- end }}
