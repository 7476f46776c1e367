# Scrapes each cluster as an instance of its own, as if it had its own kafka_exporter.
# See docs/metrics.md.

global:
  scrape_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: rackpulse
    # With sign-in, a token of scope read:
    # authorization: {credentials_file: /etc/prometheus/rackpulse.token}
    params:
      max_partition_series: ["200000"]
      # inactive_groups: [omit] # if abandoned groups make most of the series
    # Without a token, Rackpulse answers 421 to a name that it does not know, so list the
    # target's name in its config file: allowed_hosts: [rackpulse-eu]
    static_configs:
      - targets: [rackpulse-eu:8080]
        labels: {__param_cluster: production, instance: production}
      - targets: [rackpulse-eu:8080]
        labels: {__param_cluster: staging, instance: staging}
