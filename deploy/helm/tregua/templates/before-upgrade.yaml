{{- /*
Before an upgrade or a rollback changes anything, one Job checks the config and another migrates the
database. The release's own objects are still the earlier ones then, so the Jobs bring their own config
and network policies. On a first install there is nothing to protect, and session migrates as it starts.
*/}}
{{- define "tregua.beforeUpgrade" }}
{{- $pod := set . "hook" true }}
{{- $events := "pre-upgrade,pre-rollback" }}
{{- if .root.Values.networkPolicy.enabled }}
{{- include "tregua.hookPolicy" (list .root .component $events .egress) }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tregua.metadata" (list .root .component) | nindent 2 }}
  annotations:
    helm.sh/hook: {{ $events }}
    helm.sh/hook-weight: {{ quote .weight }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
  {{- /* A failed Job stays until an uninstall, since not every tool prints its log. */}}
  {{- include "tregua.goesAtUninstall" .root | nindent 2 }}
spec:
  backoffLimit: {{ .retries }}
  ttlSecondsAfterFinished: 86400
  template:
    metadata:
      labels: {{- include "tregua.podLabels" $pod | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "tregua.podSpec" $pod | nindent 6 }}
{{- end -}}

apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "tregua.metadata" (list $ "next-config") | nindent 2 }}
  annotations: {{- include "tregua.hook" (list "pre-upgrade,pre-rollback" -1) | nindent 4 }}
data:
  tregua.toml: {{ toJson .Values.config }}

{{- /* Ingest's volumes hold every file that a config can name: prompts_dir and evidence.ca_file. */}}
{{- $check := dict "args" (list "doctor" "--config-only" "--config" "/etc/tregua/tregua.toml") }}
{{- include "tregua.beforeUpgrade" (dict "root" $ "component" "check-config" "like" "ingest" "container" $check "egress" list "weight" 0 "retries" 0) }}

{{- /* A bundled server that this very upgrade adds is not there to be migrated. */}}
{{- $name := include "tregua.name" . }}
{{- $isInstalled := lookup "v1" "Service" .Release.Namespace (print $name "-console") }}
{{- $isNewServer := and .Values.postgresql.bundled $isInstalled (not (lookup "v1" "Service" .Release.Namespace (print $name "-postgresql"))) }}
{{- if not (or .Values.maintenance $isNewServer) }}
{{- $migrate := dict "args" (list "migrate" "--config" "/etc/tregua/tregua.toml") }}
{{- $secrets := include "tregua.databaseSecret" (list $ "session") | fromJsonArray }}
{{- $egress := include "tregua.databaseEgress" . | fromJsonArray }}
{{- include "tregua.beforeUpgrade" (dict "root" $ "component" "migrate" "like" "session" "container" $migrate "secrets" $secrets "egress" $egress "weight" 1 "retries" 2) }}
{{- end }}
