{{- /*
A migration that fails stops the upgrade here, before any pod is replaced. On a first install there
is nothing to protect, and session migrates as it starts.
*/}}
{{- $session := (include "tregua.roles" . | fromYaml).session }}
{{- $urls := include "tregua.urls" (list $ "postgresql") }}
{{- $secrets := list (dict "name" $urls "key" "session" "path" "database-url" "variable" "TREGUA_DATABASE_URL") }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "tregua.metadata" (list $ "migrate") | nindent 2 }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      labels: {{- include "tregua.selector" (list $ "migrate") | nindent 8 }}
    spec:
      restartPolicy: Never
      {{- include "tregua.confinedPod" 65532 | nindent 6 }}
      {{- include "tregua.placement" (list $ $session) | nindent 6 }}
      containers:
        - name: migrate
          {{- include "tregua.image" $ | nindent 10 }}
          {{- include "tregua.confinedContainer" . | nindent 10 }}
          args: [migrate, --config, /etc/tregua/tregua.toml]
          env: {{- include "tregua.secretEnv" $secrets | trim | nindent 12 }}
          resources: {{ toJson $session.resources }}
          {{- include "tregua.mounts" $ | nindent 10 }}
      {{- include "tregua.volumes" (list $ $secrets) | nindent 6 }}
