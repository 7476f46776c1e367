"""Reads lines of a role and key=value pairs, and prints for each whether librdkafka starts with that config."""

import sys

from confluent_kafka import Consumer, KafkaException, Producer

for line in sys.stdin:
    role, *pairs = line.split()
    config = dict(pair.split("=", 1) for pair in pairs)
    try:
        if role == "producer":
            Producer(config)
        else:
            Consumer(config).close()
        print("starts")
    except KafkaException as error:
        print(error)
