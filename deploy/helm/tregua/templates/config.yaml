{{- $current := include "tregua.configMap" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $current }}
  labels: {{- include "tregua.labels" (list $ "config") | nindent 4 }}
  {{- /* Argo CD cannot look for earlier configs, as below. This keeps one until its pods are gone. */}}
  annotations: { argocd.argoproj.io/sync-options: PruneLast=true }
immutable: true
data:
  tregua.toml: {{ required "give the config with --set-file config=tregua.toml" .Values.config | toJson }}

{{- /*
Helm deletes whatever the chart stops rendering, and would take an earlier config from pods that still
serve. So each stays in the release for as long as one of its ReplicaSets names it.
*/}}
{{- $named := dict }}
{{- range (lookup "apps/v1" "ReplicaSet" .Release.Namespace "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- if and (eq (get $labels "app.kubernetes.io/name") "tregua") (eq (get $labels "app.kubernetes.io/instance") $.Release.Name) }}
{{- range .spec.template.spec.volumes }}
{{- if eq .name "config" }}{{ $_ := set $named .configMap.name true }}{{ end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $name, $_ := omit $named $current }}
{{- with lookup "v1" "ConfigMap" $.Release.Namespace $name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "tregua.labels" (list $ "config") | nindent 4 }}
  {{- /* After a failed upgrade, an uninstall deletes only what that upgrade would have kept. */}}
  {{- include "tregua.goesAtUninstall" $ | nindent 2 }}
{{ pick . "immutable" "data" | toYaml }}
{{- end }}
{{- end }}
