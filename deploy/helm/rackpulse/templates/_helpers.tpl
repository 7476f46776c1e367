{{- define "rackpulse.name" -}}
{{- $name := contains "rackpulse" .Release.Name | ternary .Release.Name (print .Release.Name "-rackpulse") -}}
{{- .Values.fullnameOverride | default $name | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{/* A Deployment's selector cannot change, and deploy/kubernetes.yaml has this one. */}}
{{- define "rackpulse.selector" -}}
app.kubernetes.io/name: {{ include "rackpulse.name" . }}
{{- end -}}

{{- define "rackpulse.labels" -}}
{{ include "rackpulse.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "rackpulse.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (include "rackpulse.name" .) -}}
{{- end -}}

{{/* Not empty if people can sign in, or need not. */}}
{{- define "rackpulse.servesPeople" -}}
{{- $config := .Values.config -}}
{{- if or .Values.configSecret ($config.sign_in).users ($config.sign_in).oidc $config.allow_anonymous }}true{{ end -}}
{{- end -}}

{{/* Not empty if Rackpulse may listen beyond loopback. It checks this itself when it starts. */}}
{{- define "rackpulse.exposed" -}}
{{- include "rackpulse.servesPeople" . -}}
{{- if or .Values.secretEnv.RACKPULSE_READ_TOKEN .Values.secretEnv.RACKPULSE_OPERATE_TOKEN }}true{{ end -}}
{{- if toJson .Values.config.tokens | regexMatch `(?i)"scope":"(read|operate)"` }}true{{ end -}}
{{- end -}}

{{- define "rackpulse.publicURL" -}}
{{- if .Values.config.public_url -}}
{{- .Values.config.public_url -}}
{{- else if .Values.ingress.enabled -}}
http{{ if .Values.ingress.tlsSecret }}s{{ end }}://{{ .Values.ingress.host }}{{ trimSuffix "/" .Values.ingress.path }}
{{- end -}}
{{- end -}}

{{/* The config file: .Values.config, and what the other values imply. */}}
{{- define "rackpulse.config" -}}
{{- $config := deepCopy .Values.config -}}
{{- with include "rackpulse.publicURL" . }}{{ $_ := set $config "public_url" . }}{{ end -}}
{{- if include "rackpulse.exposed" . -}}
  {{- $name := include "rackpulse.name" . -}}
  {{- $qualified := print $name "." .Release.Namespace -}}
  {{- $hosts := list $name $qualified (print $qualified ".svc") (print $qualified ".svc.cluster.local") .Values.ingress.host -}}
  {{- $_ := set $config "allowed_hosts" (concat $hosts (toStrings $config.allowed_hosts) | compact | uniq) -}}
{{- end -}}
{{- if and .Values.kubernetes.enabled .Values.kubernetes.namespaces -}}
  {{- $_ := merge $config (dict "kubernetes" (dict "namespaces" .Values.kubernetes.namespaces)) -}}
{{- end -}}
{{- toYaml $config -}}
{{- end -}}

{{- define "rackpulse.image" -}}
image: {{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag }}{{ end }}
imagePullPolicy: {{ .pullPolicy }}
{{- end -}}

{{/* The items of a container's env, from values that have env and secretEnv. */}}
{{- define "rackpulse.env" -}}
{{- $items := list -}}
{{- range $variable, $value := .env -}}
  {{- $items = append $items (printf "- {name: %s, value: %s}" $variable (quote $value)) -}}
{{- end -}}
{{- range $variable, $key := .secretEnv -}}
  {{- $items = append $items (printf "- {name: %s, valueFrom: {secretKeyRef: %s}}" $variable (toJson $key)) -}}
{{- end -}}
{{- join "\n" $items -}}
{{- end -}}

{{- define "rackpulse.probe" -}}
{{- if include "rackpulse.exposed" . -}}
httpGet: {path: /healthz, port: http}
{{- else -}}
exec: # the kubelet cannot reach the pod's loopback
  command: [curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:8080/healthz"]
{{- end }}
timeoutSeconds: 5
{{- end -}}
