# A few attributes of each consumer and of each partition that it reads, under the exporter's default names.
includeObjectNames:
  - "kafka.consumer:type=consumer-metrics,client-id=*"
  - "kafka.consumer:type=consumer-coordinator-metrics,client-id=*"
  - "kafka.consumer:type=consumer-fetch-manager-metrics,client-id=*"
  - "kafka.consumer:type=consumer-fetch-manager-metrics,client-id=*,topic=*,partition=*"
  - "kafka.consumer:type=consumer-share-*,client-id=*"
rules:
  - pattern: "<>(last-[a-z]+-seconds-ago|time-between-poll-(avg|max)|fetch-rate|fetch-size-avg|records-per-request-avg|records-lag(-max)?|records-lead|records-consumed-(total|rate)):"
    cache: true
