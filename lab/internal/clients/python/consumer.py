"""A librdkafka consumer that faults can be injected into."""

import logging
import threading
import time
from collections.abc import Iterable

from confluent_kafka import Consumer, KafkaException, Message, TopicPartition
from wire import Command, Partition, State, unsupported

POLL_TIMEOUT_S = 0.5
RETRY_BACKOFF_S = 0.5


class FaultyConsumer:
    """The documented at-least-once loop: store an offset once it is handled, and commit in the background."""

    def __init__(self, start: Command) -> None:
        self.state = State()
        self._changed = threading.Condition()
        self._handler_s = start["millis"] / 1000
        self._sleep_s = 0.0
        self._hang = False
        self._poison: tuple[Partition, int] | None = None
        self._to_pause: frozenset[Partition] = frozenset()
        self._closing = False

        properties = {"enable.auto.offset.store": "false", **start["properties"]}
        self._stores_offsets = properties["enable.auto.offset.store"] == "false"
        self._batch = int(properties.pop("max.poll.records", "1"))
        self._consumer = Consumer(properties)
        self._consumer.subscribe(start["topics"], on_assign=self._on_assign, on_revoke=self._on_revoke)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def execute(self, command: Command) -> None:
        with self._changed:
            match command["op"]:
                case "set_handler_time":
                    self._handler_s = command["millis"] / 1000
                case "sleep_once":
                    self._sleep_s = command["millis"] / 1000
                case "hang":
                    self._hang = True
                case "poison":
                    self._poison = (Partition(**command["partition"]), command["offset"])
                case "heal":
                    self._hang, self._sleep_s, self._poison = False, 0.0, None
                case "pause":
                    self._to_pause |= {Partition(**command["partition"])}
                case "resume":
                    self._to_pause -= {Partition(**command["partition"])}
                case _:
                    raise unsupported(command)
            self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._thread.join()

    def _run(self) -> None:
        try:
            while not self._closing:
                self._apply_pauses()
                self._sleep_if_requested()
                if not self._handle_all(self._consumer.consume(self._batch, POLL_TIMEOUT_S)):
                    time.sleep(RETRY_BACKOFF_S)
        except Exception as e:
            self.state.fatal = f"{type(e).__name__}: {e}"
        finally:
            self._consumer.close()

    def _handle_all(self, messages: list[Message]) -> bool:
        """Rewinds a partition whose record fails, and goes on to the others."""
        rewound: set[Partition] = set()
        for message in messages:
            if error := message.error():
                if error.fatal():
                    raise KafkaException(error)
                logging.warning("%s", error)
                continue
            topic, number, offset = message.topic(), message.partition(), message.offset()
            assert topic is not None and number is not None and offset is not None
            partition = Partition(topic, number)
            if partition in rewound:
                continue
            try:
                if not self._handle(partition, offset):
                    rewound.add(partition)
                    self._consumer.seek(TopicPartition(topic, number, offset))
                elif self._stores_offsets:
                    self._consumer.store_offsets(message)
            except KafkaException as e:  # the partition was lost meanwhile
                logging.warning("%s", e)
        return not rewound

    def _handle(self, partition: Partition, offset: int) -> bool:
        with self._changed:
            self.state.blocked = self._hang
            self._changed.wait_for(lambda: not self._hang or self._closing)
            self.state.blocked = False
            if self._poison == (partition, offset):
                self.state.failures += 1
                return False
            self._changed.wait_for(lambda: not self._handler_s or self._closing, self._handler_s)
            self.state.consumed += 1
            return True

    def _sleep_if_requested(self) -> None:
        with self._changed:
            self.state.blocked = self._sleep_s > 0
            self._changed.wait_for(lambda: not self._sleep_s or self._closing, self._sleep_s)
            self.state.blocked, self._sleep_s = False, 0.0

    def _apply_pauses(self) -> None:
        wanted, paused = self._to_pause.intersection(self.state.assigned), set(self.state.paused)
        if wanted != paused:
            self._consumer.pause(to_kafka(wanted - paused))
            self._consumer.resume(to_kafka(paused - wanted))
            self.state.paused = tuple(sorted(wanted))

    def _on_assign(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.state.assigned = tuple(sorted(set(self.state.assigned) | from_kafka(partitions)))

    def _on_revoke(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.state.assigned = tuple(sorted(set(self.state.assigned) - from_kafka(partitions)))


def to_kafka(partitions: Iterable[Partition]) -> list[TopicPartition]:
    return [TopicPartition(p.topic, p.partition) for p in partitions]


def from_kafka(partitions: Iterable[TopicPartition]) -> set[Partition]:
    return {Partition(p.topic, p.partition) for p in partitions}
