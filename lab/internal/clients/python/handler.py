"""The application's side of a consumer, with the faults that can be injected into it."""

import threading

from wire import Command, Partition, State, unsupported

POLL_TIMEOUT_S = 0.5
RETRY_BACKOFF_S = 0.5


class Handler:
    """Any thread may call it."""

    def __init__(self, start: Command) -> None:
        self.state = State()
        self.to_pause: frozenset[Partition] = frozenset()
        self.closing = False
        self._changed = threading.Condition()
        self._handler_s = start["millis"] / 1000
        self._sleep_s = 0.0
        self._hang = False
        self._poison: tuple[Partition, int] | None = None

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
                    self.to_pause |= {Partition(**command["partition"])}
                case "resume":
                    self.to_pause -= {Partition(**command["partition"])}
                case _:
                    raise unsupported(command)
            self._changed.notify_all()

    def close(self) -> None:
        """Ends every wait, now and later."""
        with self._changed:
            self.closing = True
            self._changed.notify_all()

    def fails(self, partition: Partition, offset: int) -> bool:
        """Tells whether a record is the poison record, and counts the attempt if so."""
        if self._poison != (partition, offset):
            return False
        self.state.failures += 1
        return True

    def handle(self) -> None:
        with self._changed:
            self.state.blocked = self._hang
            self._changed.wait_for(lambda: not self._hang or self.closing)
            self.state.blocked = False
            self._changed.wait_for(lambda: not self._handler_s or self.closing, self._handler_s)
            self.state.consumed += 1

    def wants_sleep(self) -> bool:
        return self._sleep_s > 0

    def sleep_if_requested(self) -> None:
        with self._changed:
            self.state.blocked = self.wants_sleep()
            self._changed.wait_for(lambda: not self._sleep_s or self.closing, self._sleep_s)
            self.state.blocked, self._sleep_s = False, 0.0
