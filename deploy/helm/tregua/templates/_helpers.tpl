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

{{/* The needs and settings of each role that runs, by name. */}}
{{- define "tregua.roles" -}}
{{- $all := .Files.Get "files/roles.yaml" | fromYaml }}
{{- range $role, $needs := include "tregua.hasReader" . | empty | ternary (omit $all "reader") $all }}
{{ $role }}: {{ mergeOverwrite (deepCopy $.Values.defaults) ($needs.defaults | default dict) (get $.Values.roles $role | default dict) (omit $needs "defaults") | toJson }}
{{- end }}
{{- end -}}

{{/* The templates below that take a list want the root context, then a component's name. */}}
{{- define "tregua.selector" -}}
app.kubernetes.io/name: tregua
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "tregua.metadata" -}}
name: {{ include "tregua.name" (first .) }}-{{ last . }}
labels:
  {{- include "tregua.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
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

{{- define "tregua.image" -}}
{{- $repository := required "set image.repository to where you pushed Tregua's image" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end -}}

{{/* Where a pod of Tregua's may run. It takes the root context and a role's settings. */}}
{{- define "tregua.placement" -}}
imagePullSecrets: {{ toJson (first .).Values.image.pullSecrets }}
nodeSelector: {{ toJson (last .).nodeSelector }}
tolerations: {{ toJson (last .).tolerations }}
affinity: {{ toJson (last .).affinity }}
{{- end -}}

{{/* The Secret with the URLs of `nats` or `postgresql`. */}}
{{- define "tregua.urls" -}}
{{- $server := get (first .).Values (last .) -}}
{{- if eq $server.bundled (not (empty $server.secret)) -}}
{{- fail (printf "set one of %[1]s.secret and %[1]s.bundled" (last .)) -}}
{{- end -}}
{{- $server.secret | default (printf "%s-%s" (include "tregua.name" (first .)) (last .)) -}}
{{- end -}}

{{/* A container's variables and mounts, for a list of secrets: {name, key, path, variable}. */}}
{{- define "tregua.secretEnv" -}}
{{- range . }}
{{- if .variable }}
- { name: {{ .variable }}_FILE, value: /run/secrets/tregua/{{ .path }} }
{{- end }}
{{- end }}
{{- end -}}

{{- define "tregua.mounts" -}}
volumeMounts:
  - { name: config, mountPath: /etc/tregua, readOnly: true }
  - { name: secrets, mountPath: /run/secrets/tregua, readOnly: true }
  {{- if .Values.caConfigMap }}
  - { name: ca, mountPath: /etc/tregua-ca, readOnly: true }
  {{- end }}
{{- end -}}

{{- define "tregua.volumes" -}}
volumes:
  - name: config
    configMap: { name: {{ include "tregua.name" (first .) }}-config }
  - name: secrets
    projected:
      defaultMode: 288 # 0440
      sources:
        {{- range last . }}
        - secret: { name: {{ .name | quote }}, items: [{ key: {{ .key | quote }}, path: {{ .path }} }] }
        {{- end }}
  {{- with (first .).Values.caConfigMap }}
  - name: ca
    configMap: { name: {{ quote . }} }
  {{- end }}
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
