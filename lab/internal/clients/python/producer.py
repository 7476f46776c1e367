"""A librdkafka producer that sends generated records on a schedule."""

import itertools
import math
import random
import threading
import time

from confluent_kafka import KafkaError, Message, Producer
from wire import Command, State, unsupported

ANY_PARTITION = -1
# Deliveries are reported only inside poll(), so an idle producer still calls it.
POLL_EVERY_S = 0.1
MIN_SLEEP_S = 0.001
FIELDS = ("customer", "warehouse", "quantity", "discount", "shipping_method")


class LoadProducer:
    def __init__(self, start: Command) -> None:
        self.state = State()
        self._load = load = start["load"]
        self._producer = Producer(start["properties"])
        self._random = random.Random(1)
        self._sequence = itertools.count()
        self._partitions = itertools.cycle(load["partitions"] or [ANY_PARTITION])

        self._sending = threading.Lock()
        self._closing = threading.Event()
        self._unsent = load["count"] or math.inf
        self._rate = load["rate"]
        self._due = time.monotonic()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def execute(self, command: Command) -> None:
        with self._sending:
            match command["op"]:
                case "set_rate":
                    self._rate = command["rate"]
                case "send":
                    self._send(command["count"])
                case _:
                    raise unsupported(command)
            self._producer.flush()
            if command["op"] == "set_rate":
                self._due = time.monotonic()
        if self.state.fatal:
            raise RuntimeError(self.state.fatal)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._producer.flush()

    def _run(self) -> None:
        try:
            if self._load["count"] and not self._load["rate"]:
                with self._sending:
                    self._send_scheduled(self._load["count"])
            while not self._closing.wait(self._tick()):
                pass
        except Exception as e:
            self.state.fatal = f"{type(e).__name__}: {e}"

    def _tick(self) -> float:
        """Sends what is due, and returns the seconds until it should run again."""
        with self._sending:
            self._producer.poll(0)
            began = time.monotonic()
            # The time limit releases the lock for commands even when the producer cannot keep up.
            while self._rate and self._due <= began and time.monotonic() < began + POLL_EVERY_S:
                periods = self._random.expovariate(1) if self._load["random"] else 1
                self._due += periods * self._load["burst"] / self._rate
                self._send_scheduled(self._load["burst"])
            wait = self._due - time.monotonic() if self._rate else POLL_EVERY_S
            return min(max(wait, MIN_SLEEP_S), POLL_EVERY_S)

    def _send_scheduled(self, wanted: int) -> None:
        count = int(min(wanted, self._unsent))
        self._unsent -= count
        self._send(count)
        if not self._unsent:
            self._rate = 0
            self._producer.flush()

    def _send(self, count: int) -> None:
        keys, size = self._load["keys"], self._load["record_bytes"]
        for _ in range(count):
            key = f"key-{next(self._sequence) % keys}" if keys else None
            value = self._json_fields(size) if self._load["json"] else self._random.randbytes(size // 2 + 1).hex()
            self._enqueue(key, value[:size], next(self._partitions))
            if self._load["sync"]:
                self._producer.flush()

    def _json_fields(self, size: int) -> str:
        text, numbers = "{", itertools.count()
        while len(text) < size:
            i = next(numbers)
            text += f'"{FIELDS[i % len(FIELDS)]}{i}":{self._random.randrange(1000)},'
        return text

    def _enqueue(self, key: str | None, value: str, partition: int) -> None:
        while True:
            try:
                self._producer.produce(self._load["topic"], value, key, partition, on_delivery=self._on_delivery)
                return
            except BufferError:
                self._producer.poll(POLL_EVERY_S)

    def _on_delivery(self, error: KafkaError | None, _: Message) -> None:
        if error:
            self.state.fatal = str(error)
        else:
            self.state.produced += 1
