{{- if .Values.nats.bundled }}
{{- $name := print (include "tregua.name" .) "-nats" }}
{{- $stored := lookup "v1" "Secret" .Release.Namespace $name }}
{{- $users := .Files.Get "files/nats-users.conf" }}
{{- $roles := .Files.Get "files/roles.yaml" | fromYaml }}
apiVersion: v1
kind: Secret
metadata: {{- include "tregua.metadata" (list $ "nats") | nindent 2 }}
data:
  {{- range $role, $_ := $roles }}
  {{- $password := include "tregua.password" (list $stored (print $role "-password")) }}
  {{ $role }}-password: {{ b64enc $password }}
  {{ $role }}: {{ printf "nats://%s:%s@%s:4222?role=%s" $role $password $name $role | b64enc }}
  {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tregua.metadata" (list $ "nats") | nindent 2 }}
data:
  nats.conf: {{ .Files.Get "files/nats.conf" | toJson }}
  nats-users.conf: {{ toJson $users }}
---
apiVersion: v1
kind: Service
metadata: {{- include "tregua.metadata" (list $ "nats") | nindent 2 }}
spec:
  clusterIP: None
  {{- /* There is no other server to turn to, so a slow probe must not take this one out of DNS. */}}
  publishNotReadyAddresses: true
  selector: {{- include "tregua.selector" (list $ "nats") | nindent 4 }}
  ports: [{ name: client, port: 4222 }, { name: monitoring, port: 8222 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "tregua.metadata" (list $ "nats") | nindent 2 }}
spec:
  serviceName: {{ $name }}
  selector:
    matchLabels: {{- include "tregua.selector" (list $ "nats") | nindent 6 }}
  template:
    metadata:
      labels: {{- include "tregua.selector" (list $ "nats") | nindent 8 }}
      annotations: { checksum/users: {{ sha256sum $users | quote }} }
    spec:
      {{- include "tregua.confinedPod" 65532 | nindent 6 }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      containers:
        - name: nats
          image: {{ quote .Values.nats.image }}
          {{- include "tregua.confinedContainer" . | nindent 10 }}
          command: [nats-server, --config, /etc/nats/nats.conf]
          env:
            {{- range $role, $_ := $roles }}
            - name: TREGUA_{{ replace "-" "_" $role | upper }}_PASSWORD
              valueFrom: { secretKeyRef: { name: {{ $name }}, key: {{ $role }}-password } }
            {{- end }}
          ports: [{ name: client, containerPort: 4222 }, { name: monitoring, containerPort: 8222 }]
          readinessProbe: { httpGet: { path: /healthz, port: monitoring }, periodSeconds: 5 }
          {{- $usual := fromYaml "{ requests: { cpu: 100m, memory: 128Mi }, limits: { memory: 1Gi } }" }}
          resources: {{ .Values.nats.resources | default $usual | toJson }}
          volumeMounts:
            - { name: config, mountPath: /etc/nats, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
  {{- include "tregua.claim" (list $ .Values.nats.storage) | nindent 2 }}
{{- end }}
