{{- /* `helm test`: no pod holds every secret, so each role is examined in a pod that has only its own. */}}
{{- range $role, $it := include "tregua.roles" . | fromYaml }}
{{- $component := print "test-" $role }}
{{- $args := list "doctor" "--config" "/etc/tregua/tregua.toml" "--role" $role "--live" }}
{{- $pod := dict "root" $ "component" $component "like" $role "container" (dict "args" $args) }}
{{- $_ := set $pod "secrets" (include "tregua.secrets" (list $ $role) | fromJsonArray) }}
{{- if $.Values.networkPolicy.enabled }}
{{- include "tregua.hookPolicy" (list $ $component "test" (include "tregua.egress" (list $ $role) | fromJsonArray)) }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "tregua.name" $ }}-{{ $component }}
  labels: {{- include "tregua.podLabels" $pod | nindent 4 }}
  annotations:
    {{- include "tregua.hook" (list "test" 0) | nindent 4 }}
    helm.sh/hook-output-log-policy: hook-succeeded,hook-failed
spec:
  restartPolicy: Never
  {{- include "tregua.podSpec" $pod | nindent 2 }}
{{- end }}
