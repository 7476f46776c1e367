#!/usr/bin/env bash
# Runs sample clients, made of Kafka's own tools, until one of them ends.
#
#   clients.sh PATH/TO/kafka-run-class.sh BOOTSTRAP
set -euo pipefail
run_class=$1 bootstrap=$2
trap 'kill $(jobs -p) 2>/dev/null' EXIT

tool() { exec "$run_class" "org.apache.kafka.tools.$1" --bootstrap-server "$bootstrap" "${@:2}"; }

# produce TOPIC RECORDS_A_SECOND PROPERTY...
produce() {
	tool ProducerPerformance --topic "$1" --throughput "$2" --num-records 1000000000 --record-size 400 --command-property "${@:3}"
}

# consume TOPIC GROUP PROPERTY...
consume() {
	local property properties=()
	for property in "${@:3}"; do properties+=(--command-property "$property"); done
	tool consumer.ConsoleConsumer --topic "$1" --group "$2" "${properties[@]}"
}

slowly() { while read -r; do sleep 0.2; done; }

# A client fetches its metrics subscription at startup, and after that only every few minutes.
(tool ClientMetricsCommand --alter --name samples --match 'client_id=sample-.*' --interval 5000 \
	--metrics org.apache.kafka.consumer.,org.apache.kafka.producer.)

produce orders 100 client.id=sample-checkout-az1 linger.ms=500 compression.type=lz4 >/dev/null &
# Sends each record in a batch of its own.
produce clicks 10 client.id=sample-tracker-az2 linger.ms=0 >/dev/null &

# Reads within its zone.
consume orders billing client.id=sample-billing-az1 client.rack=az-1 >/dev/null &
# Sets no client.rack, so it reads across zones.
consume orders shipping client.id=sample-shipping-az2 group.protocol=consumer >/dev/null &
# Handles half of what arrives, so it falls behind and its poll gap grows.
consume clicks search client.id=sample-search-az3 client.rack=az-3 max.poll.records=250 max.poll.interval.ms=60000 > >(slowly) &

wait -n
