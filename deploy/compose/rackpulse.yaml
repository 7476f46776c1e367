# Rackpulse's settings in docker-compose.yml.
price: {preset: aws}
tokens: [{scope: ingest, token_file: ingest.token}]

teams:
  - {name: Shop, groups: [billing, shipping], topics: [orders], clients: [sample-checkout-*]}
  - {name: Search, groups: [search], topics: [clicks], clients: [sample-tracker-*]}

clusters:
  - name: local
    brokers: [kafka-1:9092, kafka-2:9092, kafka-3:9092]
    # The sample clients share one address, so their ids say where they would run.
    zones:
      az-1: {clients: ["*-az1"]}
      az-2: {clients: ["*-az2"]}
      az-3: {clients: ["*-az3"]}
