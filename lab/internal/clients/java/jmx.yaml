# Only the clients' beans, under the exporter's default names.
includeObjectNames:
  - "kafka.consumer:*"
  - "kafka.producer:*"
