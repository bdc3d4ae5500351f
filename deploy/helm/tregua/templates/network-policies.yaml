{{- if .Values.networkPolicy.enabled }}
{{- $natsClients := list }}
{{- $databaseClients := list }}
{{- range list "migrate" "backup" "maintenance" }}
{{- $databaseClients = append $databaseClients (include "tregua.peer" (list $ .) | fromJson) }}
{{- end }}

{{- $usesKeda := false }}
{{- range $role, $it := include "tregua.roles" . | fromYaml }}
{{- range list $role (print "test-" $role) }}
{{- $peer := include "tregua.peer" (list $ .) | fromJson }}
{{- $natsClients = append $natsClients $peer }}
{{- if $it.database }}{{ $databaseClients = append $databaseClients $peer }}{{ end }}
{{- end }}
{{- $usesKeda = or $usesKeda (eq $it.autoscaler "keda") }}

{{- /* A rule with no peers would admit everyone. */}}
{{- $ingress := list }}
{{- with concat $.Values.networkPolicy.monitoringFrom (eq $role "console" | ternary $.Values.networkPolicy.consoleFrom list) }}
{{- $ingress = list (dict "from" . "ports" (list (dict "port" 8480))) }}
{{- end }}
{{- include "tregua.policy" (list $ $role $ingress (include "tregua.egress" (list $ $role) | fromJsonArray)) }}
{{- end }}

{{- $toDatabase := include "tregua.databaseEgress" . | fromJsonArray }}
{{- if (.Values.backup).enabled }}{{ include "tregua.policy" (list $ "backup" list $toDatabase) }}{{ end }}
{{- if .Values.maintenance }}{{ include "tregua.policy" (list $ "maintenance" list $toDatabase) }}{{ end }}

{{- if .Values.nats.bundled }}
{{- $ingress := list (dict "from" $natsClients "ports" (list (dict "port" 4222))) }}
{{- if $usesKeda }}
{{- $keda := dict "namespaceSelector" dict "podSelector" (dict "matchLabels" (dict "app" "keda-operator")) }}
{{- $ingress = append $ingress (dict "from" (list $keda) "ports" (list (dict "port" 8222))) }}
{{- end }}
{{- include "tregua.policy" (list $ "nats" $ingress list) }}
{{- end }}

{{- if .Values.postgresql.bundled }}
{{- include "tregua.policy" (list $ "postgresql" (list (dict "from" $databaseClients "ports" (list (dict "port" 5432)))) list) }}
{{- end }}
{{- end }}
