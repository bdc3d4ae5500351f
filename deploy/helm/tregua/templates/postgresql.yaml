{{- if .Values.postgresql.bundled }}
{{- $name := print (include "tregua.name" .) "-postgresql" }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "tregua.metadata" (list $ "postgresql") | nindent 2 }}
  # The volume outlives the release, and is no use without these.
  annotations: { helm.sh/resource-policy: keep }
data:
  admin-password: {{ include "tregua.password" (list $stored "admin-password") | b64enc }}
  {{- range $role := list "session" "console" }}
  {{- $password := include "tregua.password" (list $stored (print $role "-password")) }}
  {{ $role }}-password: {{ b64enc $password }}
  {{ $role }}: {{ printf "postgres://tregua_%s:%s@%s/tregua" $role $password $name | b64enc }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tregua.metadata" (list $ "postgresql") | nindent 2 }}
data:
  users.sql: {{ .Files.Get "files/postgres-users.sql" | toJson }}
---
apiVersion: v1
kind: Service
metadata: {{- include "tregua.metadata" (list $ "postgresql") | nindent 2 }}
spec:
  clusterIP: None
  {{- /* There is no other server to turn to, so a slow probe must not take this one out of DNS. */}}
  publishNotReadyAddresses: true
  selector: {{- include "tregua.selector" (list $ "postgresql") | nindent 4 }}
  ports: [{ name: postgresql, port: 5432 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "tregua.metadata" (list $ "postgresql") | nindent 2 }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "tregua.selector" (list $ "postgresql") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tregua.selector" (list $ "postgresql") | nindent 8 }}
    spec:
      {{- /* The user that the image's Debian variants call postgres. */}}
      {{- include "tregua.confinedPod" 999 | nindent 6 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: postgresql
          image: {{ quote .Values.postgresql.image }}
          {{- include "tregua.confinedContainer" . | nindent 10 }}
          env:
            {{- /* PostgreSQL must own its folder, and root owns the volume. */}}
            - { name: PGDATA, value: /var/lib/postgresql/data/cluster }
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ $name }}, key: admin-password } }
          ports: [{ name: postgresql, containerPort: 5432 }]
          readinessProbe:
            exec: { command: [pg_isready, --host, 127.0.0.1, --username, postgres] }
            periodSeconds: 5
            timeoutSeconds: 4
          {{- $usual := fromYaml "{ requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }" }}
          resources: {{ .Values.postgresql.resources | default $usual | toJson }}
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
            - { name: first-start, mountPath: /docker-entrypoint-initdb.d, readOnly: true }
            - { name: secrets, mountPath: /run/secrets, readOnly: true }
            - { name: socket, mountPath: /var/run/postgresql }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: first-start
          configMap: { name: {{ $name }} }
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources: [{ secret: { name: {{ $name }} } }]
        - { name: socket, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
  {{- include "tregua.claim" (list $ .Values.postgresql.storage) | nindent 2 }}
{{- end }}
