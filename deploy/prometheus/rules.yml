groups:
  - name: rackpulse
    rules:
      - record: cluster_team_currency:rackpulse_cross_zone_cost:per_month
        expr: sum by (cluster, team, currency) (rate(rackpulse_cross_zone_cost_total[1h])) * 730 * 3600

      # An upper bound does not show how close a member is to its limit.
      - record: cluster_group:rackpulse_group_poll_gap:ratio
        expr: >
          max by (cluster, group) (rackpulse_group_poll_gap_seconds{bound!="at-most"})
          / max by (cluster, group) (rackpulse_group_poll_gap_limit_seconds)

      - alert: KafkaGroupInTrouble
        expr: >
          rackpulse_group_verdict{severity=~"warning|critical"}
          * on (cluster, group) group_left (team) rackpulse_group_info
        for: 5m
        annotations:
          summary: "{{ $labels.group }} in {{ $labels.cluster }}: {{ $labels.verdict }}"

      # While this fires, the alert above has no series to fire on.
      - alert: RackpulseCannotSeeKafka
        expr: rackpulse_cluster_up == 0 or up{job="rackpulse"} == 0
        for: 5m

      - alert: RackpulseCannotStore
        expr: rackpulse_store_up == 0
        for: 15m

      - alert: RackpulseCannotSendAlerts
        expr: rackpulse_alert_channel_up == 0
        for: 10m

      - alert: RackpulseConfigRefused
        expr: rackpulse_config_last_reload_successful == 0
        for: 15m

      - alert: RackpulseOmitsPartitions
        expr: rackpulse_topics_over_series_limit > 0
        for: 1h
