{{- if .Values.maintenance }}
{{- $pod := dict "root" $ "component" "maintenance" "like" "session" "backups" true "container" (dict "command" (list "sleep" "infinity")) }}
{{- $_ := set $pod "secrets" (include "tregua.databaseSecret" (list $ "session") | fromJsonArray) }}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tregua.metadata" (list $ "maintenance") | nindent 2 }}
spec:
  strategy: { type: Recreate }
  selector:
    matchLabels: {{- include "tregua.selector" (list $ "maintenance") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tregua.podLabels" $pod | nindent 8 }}
    spec:
      {{- /* As a container's first process, sleep ignores SIGTERM. */}}
      terminationGracePeriodSeconds: 1
      {{- include "tregua.podSpec" $pod | nindent 6 }}
{{- end }}
