apiVersion: v1
kind: ConfigMap
metadata: {{- include "tregua.metadata" (list $ "config") | nindent 2 }}
data:
  tregua.toml: {{ required "give the config with --set-file config=tregua.toml" .Values.config | toJson }}
