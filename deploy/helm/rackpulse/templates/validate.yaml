{{- /* Refuses values that the schema allows, but that would not work as meant. */ -}}
{{- $values := .Values -}}

{{- if not (or $values.brokers $values.config.clusters $values.configSecret) -}}
  {{- fail "there is no Kafka cluster to watch: add --set brokers=HOST:PORT, or set config.clusters" -}}
{{- end -}}
{{- if and $values.config $values.configSecret -}}
  {{- fail "config cannot go with configSecret, which replaces it: remove one or the other" -}}
{{- end -}}
{{- if $values.config.listen -}}
  {{- fail "the chart sets config.listen: remove it, and set service.port for another port" -}}
{{- end -}}
{{- if ($values.config.kubernetes).namespaces -}}
  {{- fail "move config.kubernetes.namespaces to kubernetes.namespaces, which also limits the rights" -}}
{{- end -}}
{{- if and $values.kubernetes.enabled $values.rbac.create (not $values.rbac.clusterRole) (not $values.kubernetes.namespaces) -}}
  {{- fail "with rbac.clusterRole off, list the namespaces to watch in kubernetes.namespaces" -}}
{{- end -}}
{{- if not (or $values.serviceAccount.create $values.serviceAccount.name) -}}
  {{- fail "with serviceAccount.create off, name an existing one in serviceAccount.name" -}}
{{- end -}}

{{- /* An upgrade with --reuse-values may lack litestream, hence the brackets around it. */ -}}
{{- range $prefix, $env := dict "" $values.env "litestream." ($values.litestream).env -}}
  {{- range $name, $_ := $env -}}
    {{- if regexMatch "^RACKPULSE_(ALERTS_|DEAD_MAN_URL)|(TOKEN|SECRET|PASSWORD|WEBHOOK|_KEY)$" $name -}}
      {{- fail (printf "%senv.%s is a secret: put it in a Secret, and name that in %ssecretEnv.%s" $prefix $name $prefix $name) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- if ($values.litestream).enabled -}}
  {{- $replica := $values.litestream.replica -}}
  {{- if not (or $replica.url $replica.type) -}}
    {{- fail "Litestream has no replica: set litestream.replica.url, such as s3://BUCKET/rackpulse" -}}
  {{- end -}}
  {{- if regexMatch "^(/|file:)" (toString ($replica.url | default (print $replica.type ":"))) -}}
    {{- fail "a replica in a file would be lost with the pod: set litestream.replica.url to a bucket or a server" -}}
  {{- end -}}
  {{- range $key, $value := $replica -}}
    {{- $isSecret := regexMatch "(password|token|jwt|seed|nkey|(access|account|customer)-key)$" $key -}}
    {{- if or (and $isSecret (not (hasPrefix "$" (toString $value)))) (regexMatch "://[^/@]*:[^$/@][^/@]*@" (toString $value)) -}}
      {{- fail (printf "litestream.replica.%s holds a secret: write it as ${VARIABLE}, and name its Secret in litestream.secretEnv" $key) -}}
    {{- end -}}
  {{- end -}}
  {{- if or $values.config.db $values.env.RACKPULSE_DB -}}
    {{- fail "with Litestream the database is /data/rackpulse.db: remove config.db and env.RACKPULSE_DB" -}}
  {{- end -}}
  {{- if semverCompare "<1.29.0-0" .Capabilities.KubeVersion.Version -}}
    {{- fail "Litestream runs as a sidecar, which needs Kubernetes 1.29 or later" -}}
  {{- end -}}
{{- end -}}

{{- if and (or $values.ingress.enabled (ne $values.service.type "ClusterIP")) (not (include "rackpulse.exposed" .)) -}}
  {{- fail "an Ingress, NodePort or LoadBalancer needs a sign-in: set config.sign_in, or config.allow_anonymous if a proxy in front has its own" -}}
{{- end -}}
{{- if and $values.ingress.enabled (not $values.ingress.host) -}}
  {{- fail "an Ingress needs ingress.host" -}}
{{- end -}}
{{- if and $values.serviceMonitor.enabled (not (or $values.secretEnv.RACKPULSE_READ_TOKEN $values.config.allow_anonymous $values.configSecret)) -}}
  {{- fail "a ServiceMonitor needs a token: name its Secret and key in secretEnv.RACKPULSE_READ_TOKEN" -}}
{{- end -}}
