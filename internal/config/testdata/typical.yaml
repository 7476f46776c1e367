listen: 127.0.0.1:8080
public_url: https://rackpulse.example.com # for links in messages, and behind a proxy
db: rackpulse.db
interval: 10s

# Durations from 1h to 3650d.
retention:
  detail: 48h # every sample
  five_minute: 30d # 5-minute aggregates
  hourly_cost: 35d
  findings: 90d # ended findings with their evidence, and events
  long_term: 400d # hourly aggregates, daily cost and reports
  evidence_bytes: 128MiB # the most that findings' evidence may take
  database_bytes: 10GiB # no cap by default; the oldest detail goes first, never cost or reports

# See Price, below.
price:
  preset: aws

# See Teams, below.
teams:
  - name: Payments
    groups: [billing-*, "*-ledger"]
    topics: [payments, invoices.*]
    clients: [billing-*]
    pods: [payments/*]

# The weekly report covers the seven days before the weekday.
report:
  weekday: monday
  time: "08:00"
  time_zone: Europe/Berlin # an IANA name; UTC by default
  mail:
    to: [finance@example.com, platform@example.com]
  # slack:
  #   webhook_file: /run/secrets/slack-webhook

# The server that reports and alerts are mailed through.
smtp:
  server: smtp.example.com:587
  security: starttls # or tls (the default on port 465), or none
  from: Rackpulse <rackpulse@example.com>
  # username: rackpulse
  # password_file: /run/secrets/smtp-password

# Channels, routes and overrides: see alerts.md.
# alerts:
#   channels:
#     - {type: slack, webhook_file: /run/secrets/alerts-webhook}

# See sign-in.md.
# sign_in:
#   session: 7d
#   users:
#     - name: admin
#       role: operator # or viewer, the default
#       password_hash: $2a$12$... # from rackpulse hash-password
#   oidc:
#     issuer: https://login.example.com
#     client_id: rackpulse
#     client_secret_file: /run/secrets/oidc
#     viewers: [engineering]
#     operators: [sre]
# tokens:
#   - scope: ingest # or read
#     token_file: /run/secrets/rackpulse-token
# trusted_proxies: [10.0.0.0/24]
# allowed_hosts: [rackpulse.monitoring.svc]
# allow_anonymous: false

clusters:
  - name: production # in URLs and history: up to 64 of a-z, A-Z, 0-9, . _ -
    brokers: [kafka-1:9092, kafka-2:9092]
    # A secured cluster adds tls and sasl, or command_config: see connecting.md.

    # Clients' own metrics, for measured heartbeats and poll gaps.
    scrape:
      targets: # Prometheus or OpenMetrics endpoints
        - http://billing-1:9404/metrics
      files: # Prometheus file_sd files that list more
        - targets/*.json
      federate: # Prometheus servers that already scrape clients
        - http://prometheus:9090

    # Batch headers give batching and record sizes. Needs Read on the topics.
    sampling:
      enabled: true
      bytes_per_cycle: 1MiB # from 1KiB to 1GiB
      exclude: [payroll, "secrets-*"] # topics that are never read
      # Predicts compression by opening sampled records, in memory only.
      compression:
        enabled: false
        bytes_per_cycle: 1MiB # decompressed, at most; from 16KiB to 16MiB

    # Gives commit times and members' timeouts. Needs Read on __consumer_offsets.
    offsets_topic:
      enabled: true

    # The brokers' own byte counts, to show the traffic that nothing else explains.
    broker_metrics:
      targets: [http://kafka-1:9404/metrics, http://kafka-2:9404/metrics]

    # Places members by address, or by pattern. Spell each zone exactly as
    # broker.rack does. The longest matching prefix wins.
    zones:
      us-east-1a:
        subnets: [10.0.0.0/20]
        aliases: [use1-az4] # other names of it, for pricing only
      us-east-1b:
        subnets: [10.0.16.0/20, "2001:db8:b::/48"]
        groups: [nightly-*]
        clients: ["*-1b-*"]
        topics: [clicks]
    own_zone: us-east-1a # where Rackpulse runs, to sample nearby and price its own traffic

    # Groups that drain their topics on a schedule and rest in between.
    jobs:
      - group: nightly-export
        every: 24h
