{{/*
A pod of Tregua's image. It takes a dict:
  root, component
  like       the role whose settings it has
  secrets    a list of {name, key, path, variable}, each mounted as a file
  container  fields for its container, such as args
  backups    true to mount backup.claim
  hook       true if it runs before the release's own objects are applied
*/}}
{{- define "tregua.podSpec" -}}
{{- $root := .root }}
{{- $it := get (include "tregua.roles" $root | fromYaml) .like }}
{{- $claim := and .backups ($root.Values.backup).claim }}
{{- include "tregua.confinedPod" 65532 }}
{{- with $account := include "tregua.serviceAccount" $root }}
{{- /* A hook cannot wait for an account that this very upgrade makes. */}}
{{- if or (not $.hook) (not $root.Values.serviceAccount.create) (lookup "v1" "ServiceAccount" $root.Release.Namespace $account) }}
serviceAccountName: {{ quote $account }}
{{- end }}
{{- end }}
{{- with $it.priorityClassName }}
priorityClassName: {{ quote . }}
{{- end }}
imagePullSecrets: {{ toJson $root.Values.image.pullSecrets }}
nodeSelector: {{ toJson $it.nodeSelector }}
tolerations: {{ toJson $it.tolerations }}
affinity: {{ toJson $it.affinity }}
containers:
  - name: tregua
    image: {{ include "tregua.image" $root | quote }}
    imagePullPolicy: {{ $root.Values.image.pullPolicy }}
    {{- include "tregua.confinedContainer" . | nindent 4 }}
    {{- toYaml .container | nindent 4 }}
    env:
      {{- range .secrets }}
      {{- if .variable }}
      - { name: {{ .variable }}_FILE, value: /run/secrets/tregua/{{ .path }} }
      {{- end }}
      {{- end }}
      - { name: TREGUA_LOG_FORMAT, value: {{ $root.Values.telemetry.logFormat }} }
      {{- with $root.Values.telemetry.otlpEndpoint }}
      - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }} }
      {{- end }}
      {{- range $it.env }}
      - {{ toJson . }}
      {{- end }}
    resources: {{ toJson $it.resources }}
    volumeMounts:
      - { name: config, mountPath: /etc/tregua, readOnly: true }
      {{- if .secrets }}
      - { name: secrets, mountPath: /run/secrets/tregua, readOnly: true }
      {{- end }}
      {{- if $root.Values.caConfigMap }}
      - { name: ca, mountPath: /etc/tregua-ca, readOnly: true }
      {{- end }}
      {{- if $claim }}
      - { name: backups, mountPath: /backups }
      {{- end }}
      {{- range $it.extraVolumeMounts }}
      - {{ toJson . }}
      {{- end }}
volumes:
  - name: config
    configMap: { name: {{ .hook | default false | ternary (print (include "tregua.name" $root) "-next-config") (include "tregua.configMap" $root) }} }
  {{- with .secrets }}
  - name: secrets
    projected:
      defaultMode: 288 # 0440
      sources:
        {{- range . }}
        - secret: { name: {{ .name | quote }}, items: [{ key: {{ .key | quote }}, path: {{ .path }} }] }
        {{- end }}
  {{- end }}
  {{- with $root.Values.caConfigMap }}
  - name: ca
    configMap: { name: {{ quote . }} }
  {{- end }}
  {{- with $claim }}
  - name: backups
    persistentVolumeClaim: { claimName: {{ quote . }} }
  {{- end }}
  {{- range $it.extraVolumes }}
  {{- if has .name (list "config" "secrets" "ca" "backups") }}
  {{- fail (printf "the chart has a volume named %s; give the one in extraVolumes another name" .name) }}
  {{- end }}
  - {{ toJson . }}
  {{- end }}
{{- end -}}

{{/* It takes the same dict. The operator's labels cannot replace those that select the pod. */}}
{{- define "tregua.podLabels" -}}
{{- $own := include "tregua.selector" (list .root .component) | fromYaml }}
{{- $it := get (include "tregua.roles" .root | fromYaml) .like }}
{{- merge $own ($it.podLabels | default dict) | toYaml }}
{{- end -}}

{{- define "tregua.image" -}}
{{- $image := .Values.image -}}
{{ required "set image.repository to where you pushed Tregua's image" $image.repository }}
{{- with $image.tag | default (empty $image.digest | ternary .Chart.AppVersion "") }}:{{ . }}{{ end }}
{{- with $image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{/* The URL of the database, as a list of one secret. It takes the root context and a role. */}}
{{- define "tregua.databaseSecret" -}}
{{- $name := include "tregua.urls" (list (first .) "postgresql") }}
{{- list (dict "name" $name "key" (last .) "path" "database-url" "variable" "TREGUA_DATABASE_URL") | toJson }}
{{- end -}}

{{/* All the secrets of a role. It takes the root context and the role. */}}
{{- define "tregua.secrets" -}}
{{- $root := first . }}
{{- $role := last . }}
{{- $it := get (include "tregua.roles" $root | fromYaml) $role }}
{{- $named := $root.Values.secrets }}
{{- $nats := include "tregua.urls" (list $root "nats") }}
{{- $secrets := list (dict "name" $nats "key" $role "path" "nats-url" "variable" "TREGUA_NATS_URL") }}
{{- if $root.Values.nats.credsFiles }}
{{- $secrets = append $secrets (dict "name" $nats "key" (print $role ".creds") "path" "nats.creds") }}
{{- end }}
{{- if $it.database }}
{{- $secrets = concat $secrets (include "tregua.databaseSecret" . | fromJsonArray) }}
{{- end }}
{{- if $it.privateKey }}
{{- $_ := required "set secrets.privateKey.name to the Secret that holds Tregua's Nostr key" $named.privateKey.name }}
{{- $secrets = append $secrets (merge (dict "path" "private-key" "variable" "TREGUA_PRIVATE_KEY") $named.privateKey) }}
{{- end }}
{{- if and $it.model $named.modelKey.name }}
{{- $secrets = append $secrets (merge (dict "path" "model-key") $named.modelKey) }}
{{- end }}
{{- if and $it.alerts $named.alerts }}
{{- range $named.alerts.variables }}
{{- $name := required "set secrets.alerts.name to the Secret that holds secrets.alerts.variables" $named.alerts.name }}
{{- $secrets = append $secrets (dict "name" $name "key" . "path" (print "alerts-" .) "variable" .) }}
{{- end }}
{{- end }}
{{- if and $it.alerts ($named.heartbeatUrl).name }}
{{- $secrets = append $secrets (merge (dict "path" "heartbeat-url" "variable" "TREGUA_HEARTBEAT_URL") $named.heartbeatUrl (dict "key" "heartbeat-url")) }}
{{- end }}
{{- if and $it.consoleToken $named.consoleToken.name }}
{{- $secrets = append $secrets (merge (dict "path" "console-token" "variable" "TREGUA_CONSOLE_TOKEN") $named.consoleToken) }}
{{- end }}
{{- toJson $secrets }}
{{- end -}}
