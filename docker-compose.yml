# Three Kafka brokers in three racks, to point Rackpulse at:
#
#   docker compose up -d
#   go run ./cmd/server --brokers 127.0.0.1:19092
#
# Compose's own "config" accepts this file, but the containers have not been run.
# The cluster has no authentication and keeps no data, so it is for local use.

name: rackpulse

x-broker: &broker
  image: apache/kafka:${KAFKA_VERSION:-4.4.0}

x-settings: &settings
  CLUSTER_ID: cmFja3B1bHNlLWxvY2FsIQ
  KAFKA_HEAP_OPTS: -Xms256m -Xmx512m
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka-1:9093,2@kafka-2:9093,3@kafka-3:9093
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,HOST://:9094
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
  KAFKA_REPLICA_SELECTOR_CLASS: org.apache.kafka.common.replica.RackAwareReplicaSelector
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2
  KAFKA_NUM_PARTITIONS: 6

services:
  kafka-1:
    <<: *broker
    ports: ["127.0.0.1:19092:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 1
      KAFKA_BROKER_RACK: zone-a
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-1:9092,HOST://127.0.0.1:19092

  kafka-2:
    <<: *broker
    ports: ["127.0.0.1:19093:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 2
      KAFKA_BROKER_RACK: zone-b
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-2:9092,HOST://127.0.0.1:19093

  kafka-3:
    <<: *broker
    ports: ["127.0.0.1:19094:9094"]
    environment:
      <<: *settings
      KAFKA_NODE_ID: 3
      KAFKA_BROKER_RACK: zone-c
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka-3:9092,HOST://127.0.0.1:19094
