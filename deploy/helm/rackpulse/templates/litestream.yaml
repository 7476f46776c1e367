{{- if (.Values.litestream).enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "rackpulse.name" . }}-litestream
  labels: {{- include "rackpulse.labels" . | nindent 4 }}
data:
  litestream.yml: | {{- include "rackpulse.litestream.config" . | nindent 4 }}
{{- end }}
