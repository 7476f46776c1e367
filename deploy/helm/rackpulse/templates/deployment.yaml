{{- $name := include "rackpulse.name" . -}}
{{- $annotations := deepCopy .Values.podAnnotations -}}
{{- if not .Values.configSecret -}}
  {{- /* A new config file replaces the pod. */ -}}
  {{- $_ := set $annotations "checksum/config" (include "rackpulse.config" . | sha256sum) -}}
{{- end -}}
{{- if (.Values.litestream).enabled -}}
  {{- $_ := set $annotations "checksum/litestream" (include "rackpulse.litestream.config" . | sha256sum) -}}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "rackpulse.labels" . | nindent 4 }}
spec:
  # One process owns the database, so the old pod must stop before the new one starts.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{- include "rackpulse.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "rackpulse.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "rackpulse.serviceAccount" . }}
      automountServiceAccountToken: {{ .Values.kubernetes.enabled }}
      enableServiceLinks: false # they would set RACKPULSE_* variables
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- if $value }}
      {{- dict $key $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if (.Values.litestream).enabled }}
      initContainers:
        - name: restore
          args: [restore, -config=/etc/litestream/litestream.yml, -if-db-not-exists, -if-replica-exists, /data/rackpulse.db]
          {{- include "rackpulse.litestream.container" . | nindent 10 }}
        - name: litestream
          restartPolicy: Always # a sidecar, which stops after Rackpulse and uploads its last writes
          args: [replicate, -config=/etc/litestream/litestream.yml]
          {{- include "rackpulse.litestream.container" . | nindent 10 }}
      {{- end }}
      containers:
        - name: rackpulse
          {{- include "rackpulse.image" .Values.image | nindent 10 }}
          args:
            - --config=/etc/rackpulse/rackpulse.yaml
            - --listen={{ if include "rackpulse.exposed" . }}0.0.0.0{{ else }}127.0.0.1{{ end }}:8080
            {{- with .Values.brokers }}
            - {{ print "--brokers=" (join "," .) | quote }}
            {{- end }}
            {{- if .Values.kubernetes.enabled }}
            - --kubernetes
            {{- end }}
            {{- if (.Values.litestream).enabled }}
            - --db=/data/rackpulse.db
            - --litestream-socket=/data/litestream.sock
            {{- end }}
          env: {{- include "rackpulse.env" .Values | nindent 12 }}
          ports:
            - {name: http, containerPort: 8080}
          # Not /readyz: the page that explains a Kafka outage must stay reachable.
          startupProbe: {{- include "rackpulse.probe" . | nindent 12 }}
            periodSeconds: 5
            failureThreshold: 120 # an upgrade may migrate the database
          livenessProbe: {{- include "rackpulse.probe" . | nindent 12 }}
          readinessProbe: {{- include "rackpulse.probe" . | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext: {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/rackpulse, readOnly: true}
            - {name: tmp, mountPath: /tmp}
            {{- range $i, $secret := .Values.secrets }}
            - {name: secret-{{ $i }}, mountPath: /secrets/{{ $secret }}, readOnly: true}
            {{- end }}
      volumes:
        {{- if .Values.persistence.enabled }}
        - {name: data, persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default $name }}}}
        {{- else }}
        - {name: data, emptyDir: {}}
        {{- end }}
        {{- with .Values.configSecret }}
        - {name: config, secret: {secretName: {{ . }}}}
        {{- else }}
        - {name: config, configMap: {name: {{ $name }}}}
        {{- end }}
        - {name: tmp, emptyDir: {}}
        {{- range $i, $secret := .Values.secrets }}
        - {name: secret-{{ $i }}, secret: {secretName: {{ $secret }}}}
        {{- end }}
        {{- if (.Values.litestream).enabled }}
        - {name: litestream, configMap: {name: {{ $name }}-litestream}}
        {{- range $i, $secret := .Values.litestream.secrets }}
        - {name: litestream-secret-{{ $i }}, secret: {secretName: {{ $secret }}}}
        {{- end }}
        {{- end }}
