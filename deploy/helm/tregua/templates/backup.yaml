{{- /* Not during maintenance, when a backup of an empty database would push out a good one. */}}
{{- if and (.Values.backup).enabled (not .Values.maintenance) }}
{{- $it := .Values.backup }}
{{- $_ := required "set backup.claim to a PersistentVolumeClaim for the backups" $it.claim }}
{{- $args := list "backup" "--config" "/etc/tregua/tregua.toml" "--dir" "/backups" "--keep" ($it.keep | default 14 | int | toString) }}
{{- $pod := dict "root" $ "component" "backup" "like" "session" "backups" true "container" (dict "args" $args) }}
{{- $_ := set $pod "secrets" (include "tregua.databaseSecret" (list $ "session") | fromJsonArray) }}
apiVersion: batch/v1
kind: CronJob
metadata: {{- include "tregua.metadata" (list $ "backup") | nindent 2 }}
spec:
  schedule: {{ $it.schedule | default "17 3 * * *" | quote }}
  timeZone: {{ $it.timeZone | default "Etc/UTC" | quote }}
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {{- include "tregua.selector" (list $ "backup") | nindent 8 }}
    spec:
      backoffLimit: 2
      {{- /* A Job that never ended would hold back every later one. */}}
      activeDeadlineSeconds: 21600
      template:
        metadata:
          labels: {{- include "tregua.podLabels" $pod | nindent 12 }}
        spec:
          restartPolicy: Never
          {{- include "tregua.podSpec" $pod | nindent 10 }}
{{- end }}
