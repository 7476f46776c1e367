{{/* Litestream's config file. deploy/compose/litestream.yml has the same settings. */}}
{{- define "rackpulse.litestream.config" -}}
logging: {level: warn}
socket: {enabled: true, path: /data/litestream.sock}
dbs:
  - path: /data/rackpulse.db
    monitor-interval: 0s # Rackpulse says when to copy
    replica: {{- toYaml .Values.litestream.replica | nindent 6 }}
{{- end -}}

{{/* What the container that restores has in common with the one that replicates. */}}
{{- define "rackpulse.litestream.container" -}}
{{- $litestream := .Values.litestream -}}
{{- $security := deepCopy .Values.securityContext -}}
{{- if and $litestream.runAsUser (not $security.runAsUser) (not .Values.podSecurityContext.runAsUser) -}}
  {{- $_ := set $security "runAsUser" $litestream.runAsUser -}}
{{- end -}}
{{ include "rackpulse.image" $litestream.image }}
{{- with include "rackpulse.env" $litestream }}
env: {{- . | nindent 2 }}
{{- end }}
resources: {{- toYaml $litestream.resources | nindent 2 }}
securityContext: {{- toYaml $security | nindent 2 }}
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: litestream, mountPath: /etc/litestream, readOnly: true}
  - {name: tmp, mountPath: /tmp}
  {{- range $i, $secret := $litestream.secrets }}
  - {name: litestream-secret-{{ $i }}, mountPath: /secrets/{{ $secret }}, readOnly: true}
  {{- end }}
{{- end -}}
