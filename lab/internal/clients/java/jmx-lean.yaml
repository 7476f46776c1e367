# Three beans per consumer and a few of their attributes, under the exporter's default names.
includeObjectNames:
  - "kafka.consumer:type=consumer-metrics,client-id=*"
  - "kafka.consumer:type=consumer-coordinator-metrics,client-id=*"
  - "kafka.consumer:type=consumer-fetch-manager-metrics,client-id=*"
rules:
  - pattern: "<>(last-[a-z]+-seconds-ago|time-between-poll-(avg|max)|fetch-rate|fetch-size-avg|records-per-request-avg)"
    cache: true
