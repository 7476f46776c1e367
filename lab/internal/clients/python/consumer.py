"""Runs a library's consumer loop in a thread of its own."""

import importlib
import logging
import threading
from collections.abc import Callable

from handler import Handler
from wire import Command

# A module's consume() calls its last argument once the library has accepted the
# settings, and returns once the handler is closing. Each takes long to import, so
# a host imports only those that it uses.
MODULES = {
    "librdkafka": "librdkafka_consumer",
    "kafka-python": "kafka_python_consumer",
    "aiokafka": "aiokafka_consumer",
}

Consume = Callable[[Command, Handler, Callable[[], None]], None]


class FaultyConsumer:
    def __init__(self, start: Command) -> None:
        self._handler = Handler(start)
        self.state = self._handler.state
        self._started = threading.Event()
        consume: Consume = importlib.import_module(MODULES[start["kind"]]).consume
        self._thread = threading.Thread(target=self._run, args=(consume, start), daemon=True)
        self._thread.start()
        self._started.wait()
        if self.state.fatal:
            raise ValueError(self.state.fatal)

    def execute(self, command: Command) -> None:
        self._handler.execute(command)

    def close(self) -> None:
        self._handler.close()
        self._thread.join()

    def _run(self, consume: Consume, start: Command) -> None:
        try:
            consume(start, self._handler, self._started.set)
        except Exception as e:
            logging.exception("%s failed", start["client"])
            self.state.fatal = f"{type(e).__name__}: {e}"
        finally:
            self.state.assigned = self.state.paused = ()
            self._started.set()
