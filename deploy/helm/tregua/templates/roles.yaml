{{- $named := .Values.secrets }}
{{- $_ := required "set secrets.privateKey.name to the Secret that holds Tregua's Nostr key" $named.privateKey.name }}
{{- range $role, $it := include "tregua.roles" . | fromYaml }}

{{- $nats := include "tregua.urls" (list $ "nats") }}
{{- $secrets := list (dict "name" $nats "key" $role "path" "nats-url" "variable" "TREGUA_NATS_URL") }}
{{- if $.Values.nats.credsFiles }}
{{- $secrets = append $secrets (dict "name" $nats "key" (print $role ".creds") "path" "nats.creds") }}
{{- end }}
{{- if $it.database }}
{{- $name := include "tregua.urls" (list $ "postgresql") }}
{{- $secrets = append $secrets (dict "name" $name "key" $role "path" "database-url" "variable" "TREGUA_DATABASE_URL") }}
{{- end }}
{{- if $it.privateKey }}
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
{{- if and $it.consoleToken $named.consoleToken.name }}
{{- $secrets = append $secrets (merge (dict "path" "console-token" "variable" "TREGUA_CONSOLE_TOKEN") $named.consoleToken) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tregua.metadata" (list $ $role) | nindent 2 }}
spec:
  {{- if eq $it.autoscaler "none" }}
  replicas: {{ $it.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "tregua.selector" (list $ $role) | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tregua.selector" (list $ $role) | nindent 8 }}
      annotations:
        {{- $own := dict "checksum/config" (sha256sum $.Values.config) "prometheus.io/scrape" "true" "prometheus.io/port" "8480" }}
        {{- mergeOverwrite $own $it.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "tregua.confinedPod" 65532 | nindent 6 }}
      {{- include "tregua.placement" (list $ $it) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "tregua.selector" (list $ $role) | nindent 14 }}
      containers:
        - name: tregua
          {{- include "tregua.image" $ | nindent 10 }}
          {{- include "tregua.confinedContainer" . | nindent 10 }}
          args: [run, --config, /etc/tregua/tregua.toml, --role, {{ $role }}, --listen, "0.0.0.0:8480"]
          env:
            {{- include "tregua.secretEnv" $secrets | trim | nindent 12 }}
            - { name: TREGUA_LOG_FORMAT, value: {{ $.Values.telemetry.logFormat }} }
            {{- with $.Values.telemetry.otlpEndpoint }}
            - { name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }} }
            {{- end }}
            {{- range $it.env }}
            - {{ toJson . }}
            {{- end }}
          ports: [{ name: http, containerPort: 8480 }]
          {{- /* Session listens only after it has migrated the database. */}}
          startupProbe: { httpGet: { path: /healthz, port: http }, periodSeconds: 2, failureThreshold: 150 }
          livenessProbe: { httpGet: { path: /healthz, port: http }, timeoutSeconds: 5 }
          readinessProbe: { httpGet: { path: /readyz, port: http }, periodSeconds: 5, timeoutSeconds: 4 }
          resources: {{ toJson $it.resources }}
          {{- include "tregua.mounts" $ | nindent 10 }}
      {{- include "tregua.volumes" (list $ $secrets) | nindent 6 }}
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
---
apiVersion: v1
kind: Service
metadata: {{- include "tregua.metadata" (list $ "console") | nindent 2 }}
spec:
  selector: {{- include "tregua.selector" (list $ "console") | nindent 4 }}
  ports: [{ name: http, port: 8480, targetPort: http }]
