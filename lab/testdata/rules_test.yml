rule_files: [../../deploy/prometheus/rules.yml]

tests:
  - interval: 1m
    input_series:
      - series: rackpulse_group_verdict{cluster="c", group="billing", verdict="stalled", severity="critical"}
        values: 1x70
      - series: rackpulse_group_verdict{cluster="c", group="audit", verdict="healthy", severity="none"}
        values: 1x70
      - series: rackpulse_group_info{cluster="c", group="billing", team="Pay"}
        values: 1x70
      - series: rackpulse_group_info{cluster="c", group="audit", team="Pay"}
        values: 1x70
      # 1 USD a minute is 43,800 USD in a month of 730 hours.
      - series: rackpulse_cross_zone_cost_total{cluster="c", group="billing", team="Pay", currency="USD"}
        values: 0+1x70
    alert_rule_test:
      - alertname: KafkaGroupInTrouble
        eval_time: 10m
        exp_alerts:
          - exp_labels: {cluster: c, group: billing, team: Pay, verdict: stalled, severity: critical}
            exp_annotations: {summary: "billing in c: stalled"}
    promql_expr_test:
      - expr: round(cluster_team_currency:rackpulse_cross_zone_cost:per_month)
        eval_time: 70m
        exp_samples:
          - {labels: '{cluster="c", currency="USD", team="Pay"}', value: 43800}
