{{/*
`helm upgrade --reuse-values` does not read values.yaml. So a template must do without any value that
0.1.0 lacked, and repeats its default: (.Values.backup).keep | default 14.
*/}}

{{/* Short enough to leave room for a component's name and a StatefulSet's revision. */}}
{{- define "tregua.name" -}}
{{- $name := contains "tregua" .Release.Name | ternary .Release.Name (print .Release.Name "-tregua") -}}
{{- $name | trunc 40 | trimSuffix "-" -}}
{{- end -}}

{{/* Not empty if the reader runs. A Secret may predate it, and a pod that lacks its key never starts. */}}
{{- define "tregua.hasReader" -}}
{{- $nats := .Values.nats -}}
{{- if kindIs "bool" $nats.hasReader -}}
{{- if $nats.hasReader }}true{{ end -}}
{{- else if $nats.secret -}}
{{- $keys := (lookup "v1" "Secret" .Release.Namespace $nats.secret).data | default dict -}}
{{- if and (hasKey $keys "reader") (or (not $nats.credsFiles) (hasKey $keys "reader.creds")) }}true{{ end -}}
{{- else -}}
true
{{- end -}}
{{- end -}}

{{/* The needs and settings of each role that is installed, by name. */}}
{{- define "tregua.roles" -}}
{{- $all := .Files.Get "files/roles.yaml" | fromYaml }}
{{- range $role, $needs := include "tregua.hasReader" . | empty | ternary (omit $all "reader") $all }}
{{ $role }}: {{ mergeOverwrite (deepCopy $.Values.defaults) ($needs.defaults | default dict) (get $.Values.roles $role | default dict) (omit $needs "defaults") | toJson }}
{{- end }}
{{- end -}}

{{- define "tregua.running" -}}
{{- if not .Values.maintenance }}{{ include "tregua.roles" . }}{{ end -}}
{{- end -}}

{{/* The templates below that take a list want the root context, then a component's name. */}}
{{- define "tregua.selector" -}}
app.kubernetes.io/name: tregua
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "tregua.labels" -}}
{{ include "tregua.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}

{{- define "tregua.metadata" -}}
name: {{ include "tregua.name" (first .) }}-{{ last . }}
labels: {{- include "tregua.labels" . | nindent 2 }}
{{- end -}}

{{/* Helm leaves hooks behind at an uninstall, so this one is deleted as it ends. It takes the events and a weight. */}}
{{- define "tregua.hook" -}}
helm.sh/hook: {{ first . }}
helm.sh/hook-weight: {{ last . | quote }}
helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded,hook-failed
{{- end -}}

{{/* Each config has a ConfigMap of its own, so that a pod keeps the one that it started with. */}}
{{- define "tregua.configMap" -}}
{{ include "tregua.name" . }}-config-{{ sha256sum .Values.config | trunc 10 }}
{{- end -}}

{{/* Empty for the namespace's default account. */}}
{{- define "tregua.serviceAccount" -}}
{{- with .Values.serviceAccount }}{{ .name | default (.create | default false | ternary (include "tregua.name" $) "") }}{{ end -}}
{{- end -}}

{{/* The restricted Pod Security level, for the given user id. */}}
{{- define "tregua.confinedPod" -}}
automountServiceAccountToken: false
{{- /* Service links would be named TREGUA_*, like Tregua's own variables. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: {{ . }}
  runAsGroup: {{ . }}
  fsGroup: {{ . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: { type: RuntimeDefault }
{{- end -}}

{{- define "tregua.confinedContainer" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
{{- end -}}

{{/* The Secret with the URLs of `nats` or `postgresql`. */}}
{{- define "tregua.urls" -}}
{{- $server := get (first .).Values (last .) -}}
{{- if eq $server.bundled (not (empty $server.secret)) -}}
{{- fail (printf "set one of %[1]s.secret and %[1]s.bundled" (last .)) -}}
{{- end -}}
{{- $server.secret | default (printf "%s-%s" (include "tregua.name" (first .)) (last .)) -}}
{{- end -}}

{{/* A bundled server's password: the one that its Secret has, or a new one. NATS wants a letter first. */}}
{{- define "tregua.password" -}}
{{- get ((first .).data | default dict) (last .) | b64dec | default (randAlpha 40) -}}
{{- end -}}

{{- define "tregua.claim" -}}
volumeClaimTemplates:
  - metadata: { name: data }
    spec:
      accessModes: [ReadWriteOnce]
      resources: { requests: { storage: {{ last . }} } }
      {{- with (first .).Values.storageClass }}
      storageClassName: {{ quote . }}
      {{- end }}
{{- end -}}

{{/* For an object that Helm may lose track of. An uninstall deletes its owner, and so it. */}}
{{- define "tregua.goesAtUninstall" }}
{{- with (lookup "v1" "Service" .Release.Namespace (print (include "tregua.name" .) "-console")).metadata -}}
ownerReferences: [{ apiVersion: v1, kind: Service, name: {{ .name }}, uid: {{ quote .uid }} }]
{{- end }}
{{- end }}
