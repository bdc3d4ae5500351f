apiVersion: v1
kind: Service
metadata: {{- include "tregua.metadata" (list $ "console") | nindent 2 }}
spec:
  selector: {{- include "tregua.selector" (list $ "console") | nindent 4 }}
  ports: [{ name: http, port: 8480, targetPort: http }]

{{- if (.Values.ingress).enabled }}
{{- $it := .Values.ingress }}
{{- $host := required "set ingress.host to the console's host name" $it.host }}
{{- $policy := .Values.networkPolicy }}
{{- if and $policy.enabled (not $policy.consoleFrom) (not $policy.monitoringFrom) }}
{{- fail "the console's network policy admits nobody; set networkPolicy.consoleFrom to the ingress controller" }}
{{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "tregua.metadata" (list $ "console") | nindent 2 }}
  annotations: {{ $it.annotations | default dict | toJson }}
spec:
  {{- with $it.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $it.tlsSecret }}
  tls: [{ hosts: [{{ quote $host }}], secretName: {{ quote . }} }]
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: {{ include "tregua.name" . }}-console, port: { name: http } } }
{{- end }}
