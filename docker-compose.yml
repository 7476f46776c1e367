# Three Kafka brokers in three racks with the plugin, sample clients and Rackpulse:
#
#   docker compose up --build    # then open http://127.0.0.1:8080
#
# No service here requires sign-in, so every port is bound to loopback.
# The brokers have no data volume.
# docs/install.md says what has been tested.

name: rackpulse

x-kafka: &kafka
  build: {context: ., dockerfile: deploy/compose/kafka.Dockerfile}

x-broker: &broker
  <<: *kafka
  volumes:
    - ./deploy/compose/server.properties:/mnt/shared/config/server.properties:ro
    - ./deploy/compose/ingest.token:/etc/kafka/rackpulse.token:ro
  healthcheck:
    test: [CMD, bash, -c, ": </dev/tcp/127.0.0.1/9092"]
    interval: 5s
    retries: 60

# The Kafka image adds these variables to server.properties.
x-settings: &settings
  CLUSTER_ID: cmFja3B1bHNlLWxvY2FsIQ
  KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,CLIENT://:9094
  KAFKA_LOG_DIRS: /var/lib/kafka/data
  KAFKA_LOG_RETENTION_HOURS: 6
  KAFKA_LOG_ROLL_HOURS: 1
  KAFKA_MIN_INSYNC_REPLICAS: 2
  KAFKA_NUM_PARTITIONS: 6
  KAFKA_RACKPULSE_URL: http://rackpulse:8080/ingest/local
  KAFKA_RACKPULSE_TOKEN_FILE: /etc/kafka/rackpulse.token

services:
  kafka-1:
    <<: *broker
    ports: ["127.0.0.1:19092:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 1
      KAFKA_BROKER_RACK: az-1
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-1:9092,CLIENT://127.0.0.1:19092

  kafka-2:
    <<: *broker
    ports: ["127.0.0.1:19093:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 2
      KAFKA_BROKER_RACK: az-2
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-2:9092,CLIENT://127.0.0.1:19093

  kafka-3:
    <<: *broker
    ports: ["127.0.0.1:19094:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 3
      KAFKA_BROKER_RACK: az-3
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-3:9092,CLIENT://127.0.0.1:19094

  clients:
    <<: *kafka
    command: [bash, /clients.sh, /opt/kafka/bin/kafka-run-class.sh, "kafka-1:9092,kafka-2:9092,kafka-3:9092"]
    environment: {KAFKA_HEAP_OPTS: -Xmx128m}
    volumes: ["./deploy/compose/clients.sh:/clients.sh:ro"]
    restart: unless-stopped
    depends_on:
      kafka-1: {condition: service_healthy}
      kafka-2: {condition: service_healthy}
      kafka-3: {condition: service_healthy}

  rackpulse:
    build: .
    hostname: rackpulse
    command: [--config, /etc/rackpulse/rackpulse.yaml, --allow-anonymous]
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./deploy/compose:/etc/rackpulse:ro
      - history:/data

volumes:
  history:
