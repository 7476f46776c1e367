# Every key of Rackpulse's config file. Only a cluster's brokers are required.
#
# A line with no space after its # is a setting: remove the # to use it, and that of
# the keys above it. Relative names of files start from this file's folder, except db.
#
#   rackpulse doctor --config rackpulse.yaml --config-only    checks the file
#   kill -HUP PID                                             reloads teams, jobs, price and alerts

# These show their defaults.
#listen: 127.0.0.1:8080
#db: rackpulse.db # relative to the working directory
#interval: 10s # between collections, from 100ms to 1h

# Where people reach Rackpulse, with any path prefix. Links in messages use it.
#public_url: https://rackpulse.example.com

# ---------------------------------------------------------------------------------
# What to watch. See docs/connecting.md and docs/client-metrics.md.

clusters:
  # History is kept under the name, so a renamed cluster starts afresh.
  - name: production # up to 64 of a-z, A-Z, 0-9, . _ -
    brokers: [kafka-1:9092, kafka-2:9092]

    # "tls: true" alone trusts the system's roots. Files are PEM, PKCS#12 or JKS.
    # A secret comes from a file (_file) or from a variable (_env).
    #tls:
      #enabled: true
      #ca_file: ca.pem
      #ca_password_file: ca.password # for an encrypted store
      #ca_password_env: KAFKA_CA_PASSWORD # instead of ca_password_file
      #cert_file: rackpulse.pem # for mutual TLS
      #key_file: rackpulse.key # unless cert_file holds the key
      #key_password_file: key.password # for an encrypted key or store
      #key_password_env: KAFKA_KEY_PASSWORD # instead of key_password_file
      #server_name: kafka.example.com # expected in place of each broker's name
      #verify_hostname: true # false checks the chain alone

    #sasl:
      #mechanism: SCRAM-SHA-512 # or SCRAM-SHA-256 or PLAIN; the others are further down
      #username: rackpulse
      #password_file: kafka.password
      #password_env: KAFKA_PASSWORD # instead of password_file

    # Clients' own metrics, for measured heartbeats and poll gaps.
    #scrape:
      #targets: [http://billing-1:9404/metrics] # Prometheus or OpenMetrics endpoints
      #files: [targets/*.json] # Prometheus file_sd files that list more
      #federate: [http://prometheus:9090] # servers that already scrape clients
      #match: {namespace: [shop, pay-*]} # labels of this cluster's federated and discovered clients

    # Batch headers give batching and record sizes. It needs Read on the topics.
    #sampling:
      #enabled: true # the default
      #bytes_per_cycle: 1MiB # the default; from 1KiB to 1GiB
      #exclude: [payroll, "secrets-*"] # topics that are never read
      # Predicts compression by opening sampled records, in memory only.
      #compression:
        #enabled: false # the default
        #bytes_per_cycle: 1MiB # decompressed; the default, and from 16KiB to 16MiB

    # Groups and topics to leave out of every page, metric, alert and report. * stands for any characters.
    #ignore:
      #groups: [console-consumer-*]
      #topics: [_confluent-*, "*.scratch"]

    # Gives commit times and members' timeouts. It needs Read on __consumer_offsets.
    #offsets_topic:
      #enabled: true # the default

    # The brokers' own byte counts, to show the traffic that nothing else explains.
    #broker_metrics:
      #targets: [http://kafka-1:9404/metrics, http://kafka-2:9404/metrics]

    # Kafka Connect's REST API, for the states of sink connectors and their tasks.
    #connect:
      #urls: [http://connect-1:8083, http://connect-2:8083] # one or more workers of each Connect cluster

    # Assigns members to zones by address or by pattern. Spell each zone as broker.rack does.
    #zones:
      #us-east-1a:
        #subnets: [10.0.0.0/20, "2001:db8:a::/48"] # the longest matching prefix wins
        #groups: [nightly-*]
        #clients: ["*-1a-*"]
        #topics: [clicks] # those whose producers all run here
        #aliases: [use1-az4] # other names of it, for pricing only
    #own_zone: us-east-1a # where Rackpulse runs, to sample nearby and price its own traffic

    # Groups that run on a schedule, and are idle in between. Others are learned from three runs.
    #jobs:
      #- group: nightly-* # a pattern, as in a team
        #every: 24h

  # Kafka's own client.properties gives TLS and SASL, and the brokers if none are listed.
  #- name: staging
    #command_config: client.properties

  #- name: cloud
    #brokers: [kafka.example.com:9092]
    #tls: true
    #sasl:
      #mechanism: OAUTHBEARER
      #oauth:
        #token_url: https://login.example.com/oauth2/token
        #client_id: rackpulse
        #client_secret_file: kafka-client.secret
        #client_secret_env: KAFKA_CLIENT_SECRET # instead of client_secret_file
        #refresh_token_file: kafka-refresh.token # for the refresh token grant
        #refresh_token_env: KAFKA_REFRESH_TOKEN # instead of refresh_token_file
        #username: rackpulse # for the password grant
        #password_file: kafka-user.password
        #password_env: KAFKA_USER_PASSWORD # instead of password_file
        #scopes: [kafka]
        #audience: kafka
        #ca_file: login-ca.pem # for token_url, if the system's roots will not do
        #extensions: {logicalCluster: lkc-123} # sent to the brokers

  # A token that something else obtains.
  #- name: internal
    #brokers: [kafka.internal:9093]
    #tls: true
    #sasl:
      #mechanism: OAUTHBEARER
      #oauth:
        #token_file: kafka.token
        #token_env: KAFKA_TOKEN # instead of token_file

  #- name: kerberized
    #brokers: [kafka-1.example.com:9093] # by the host names in their principals
    #tls: true
    #sasl:
      #mechanism: GSSAPI
      # All optional: the default is the ticket cache that kinit writes.
      #kerberos:
        #principal: rackpulse@EXAMPLE.COM # needed if the keytab holds several
        #keytab_file: rackpulse.keytab
        #ticket_cache_file: /tmp/krb5cc_rackpulse # instead of keytab_file
        #service_name: kafka # the default
        #config_file: krb5.conf # the default is KRB5_CONFIG, or else /etc/krb5.conf

  #- name: msk
    #brokers: [b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098]
    #tls: true
    #sasl:
      #mechanism: AWS_MSK_IAM
      # All optional: the AWS SDK's credential chain applies.
      #aws:
        #profile: monitoring
        #role_arn: arn:aws:iam::123456789012:role/rackpulse # to assume
        #session_name: rackpulse
        #external_id: shop
        #sts_region: eu-west-1

# Gives members their pods, services, teams and zones. See docs/kubernetes.md.
#kubernetes:
  #in_cluster: true # the cluster that Rackpulse runs in, as its service account
  #kubeconfig: kubeconfig.yaml # other clusters
  #contexts: [prod-eu, prod-us] # of the kubeconfig; the default is its current-context
  #namespaces: [payments, search] # the default is all
  #team_labels: [team, owner] # the default; on a pod, or else on its namespace
  #scrape: false # the default; true scrapes pods that have the prometheus.io annotations

# ---------------------------------------------------------------------------------
# Teams and cost. See docs/configuration.md and docs/prices.md.

# The first team that matches is the owner. * stands for any run of characters.
#teams:
  #- name: Payments
    #groups: [billing-*, "*-ledger"]
    #topics: [payments, invoices.*]
    #clients: [billing-*] # client ids
    #pods: [payments/*] # NAMESPACE/POD, from Kubernetes or client metrics
    #former_names: [Billing] # their past cost counts as this team's

# Names for applications outside Kubernetes, where the workload is the service.
#services:
  #- name: ledger
    #groups: [ledger-*]
    #clients: [ledger-*] # client ids
    #topics: [ledger.entries] # those that it writes

# With no price, one is assumed from the brokers' host names, and no report is sent.
#price:
  #preset: aws # or msk, gcp, azure or another of docs/prices.md; the keys below override it
  #per_gib: 0.02 # for a GiB that crosses zones, every charged end together
  #per_gb: 0.02 # instead of per_gib
  #currency: USD # nothing is converted
  #free_replication: false # whether traffic between brokers is free
  # These three are only displayed, and change no cost.
  #direction: both-ends # or sender, client-end or neither-end
  #as_of: 2026-01
  #source: our agreement with the provider

# The weekly report covers the seven days before the weekday. See docs/report.md.
#report:
  #weekday: monday # the default
  #time: "08:00" # the default
  #time_zone: Europe/Berlin # an IANA name; UTC by default
  #mail:
    #to: [finance@example.com] # through smtp, below
    #teams: # each gets its own report
      #- name: Payments # from teams above, or as found in Kubernetes
        #to: [payments@example.com]
  #slack:
    #webhook_file: report-slack.url # or set RACKPULSE_REPORT_SLACK_WEBHOOK

# The server that reports and alerts are mailed through.
#smtp:
  #server: smtp.example.com:587
  #security: starttls # or tls (the default on port 465), or none
  #from: Rackpulse <rackpulse@example.com>
  #username: rackpulse
  #password_file: smtp.password # or set RACKPULSE_SMTP_PASSWORD
  #oauth: {token_url: "https://login.example.com/token", client_id: rackpulse, client_secret_file: smtp.secret, scopes: [mail]} # instead of password_file
  #ehlo_name: rackpulse.example.com # the machine's host name by default

# ---------------------------------------------------------------------------------
# Alerts. See docs/alerts.md.

#alerts:
  # These four show their defaults.
  #wait: 1m # how long a finding must last to be sent
  #grace: 5m # for a deploy or a scale to zero
  #resolve_after: 5m # how long it must stay ended
  #lost_sight_after: 2m # how long a cluster may be unreadable

  # A channel's name is its type unless it is given one.
  #channels:
    #- name: on-call
      #type: pagerduty
      #routing_key_file: pagerduty.key
    #- {type: slack, webhook_file: alerts-slack.url}
    #- {type: mail, to: [payments@example.com]}
    #- {type: webhook, webhook_file: webhook.url, token_file: webhook.token}
    #- {type: alertmanager, url: "http://alertmanager:9093"}

  # Every route that matches applies.
  #routes:
    #- to: [slack, webhook, alertmanager]
    #- {clusters: [production], severity: critical, to: [on-call]}
    #- {teams: [Payments], to: [mail]}

  # The first that matches a group applies.
  #overrides:
    #- {groups: [billing-live], max_behind: 90s, wait: 30s}
    #- {groups: ["*-autoscaled"], grace: 30m}
    #- {groups: ["etl-*"], severity: warning}
    #- {groups: ["console-consumer-*"], clusters: [production], mute: true}

  # Pings a service that pages someone when the pings stop.
  #dead_man:
    #url_file: dead-man.url
    #every: 1m # the default

# ---------------------------------------------------------------------------------
# Who has access. See docs/sign-in.md.

#sign_in:
  #session: 7d # the default; from 5m to 400d
  #users:
    #- name: admin
      #role: operator # or viewer, the default
      #session: 1d # this user's own
      #password_hash: $2a$12$Replace.this.with.the.output.of.hash.password........
    #- {name: wall, password_hash_file: wall.hash} # the hash in a file of its own
  # OpenID Connect. It needs public_url.
  #oidc:
    #issuer: https://login.example.com
    #client_id: rackpulse
    #client_secret_file: oidc.secret # or set RACKPULSE_OIDC_CLIENT_SECRET
    #label: Example Login # the provider's name on the button
    #scopes: [profile, email, groups]
    #groups_claim: groups # the default
    #viewers: [engineering, finance] # groups, or "*" for everyone whom it knows
    #operators: [sre]

# Bearer tokens: read for scripts and Prometheus, operate for scripts that also silence
# alerts, ingest for pushes of client metrics.
#tokens:
  #- {scope: read, token_file: read.token}
  #- {scope: ingest, token_file: ingest.token, clusters: [production]} # the default is all

#allow_anonymous: false # true lets it listen beyond loopback with no sign-in
#allowed_hosts: [rackpulse.monitoring.svc] # names that it answers to, beside public_url's
#trusted_proxies: [10.0.0.0/24] # whose X-Forwarded-For is believed

# ---------------------------------------------------------------------------------
# How much history to keep, from 1h to 3650d. See docs/storage.md.

# All but the last show their defaults.
#retention:
  #detail: 48h # every sample
  #five_minute: 30d # 5-minute aggregates
  #hourly_cost: 35d
  #findings: 90d # ended findings with their evidence, and events
  #long_term: 400d # hourly aggregates, daily cost and reports
  #evidence_bytes: 128MiB # the most that findings' evidence may take
  #database_bytes: 10GiB # no cap by default; the oldest detail goes first, never cost or reports
