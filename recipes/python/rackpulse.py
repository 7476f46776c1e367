"""Copy this file into your program, and use its Consumer in place of confluent_kafka's.

It posts librdkafka's statistics to Rackpulse, with what they lack: the time spent between polls, the group, the member
id and the rack. A background thread does the posting, so a handler that hangs is still reported.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import logging
import os
import socket
import threading
import time
import urllib.request
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

import confluent_kafka

INTERVAL_S = 5.0
WINDOW_S = 30.0  # a gap is reported for one to two windows

_T = TypeVar("_T")
_log = logging.getLogger("rackpulse")
_count = itertools.count(1)


class Consumer(confluent_kafka.Consumer):
    """A consumer that reports to a URL like http://rackpulse:8080/ingest/default until it is closed."""

    def __init__(self, config: dict[str, Any], url: str, token: str = "", **more_config: Any) -> None:
        config = {"statistics.interval.ms": int(INTERVAL_S * 1000), **config, **more_config}
        self._reporter = _Reporter(config, url, token)
        super().__init__({**config, "stats_cb": self._reporter.keep_statistics})
        self._member_id_read = 0.0
        weakref.finalize(self, self._reporter.closed.set)
        threading.Thread(target=self._reporter.run, name="rackpulse", daemon=True).start()

    def poll(self, *args: Any, **kwargs: Any) -> confluent_kafka.Message | None:
        return self._timed(super().poll, *args, **kwargs)

    def consume(self, *args: Any, **kwargs: Any) -> list[confluent_kafka.Message]:
        return self._timed(super().consume, *args, **kwargs)

    def close(self) -> None:
        self._reporter.closed.set()
        super().close()

    def __exit__(self, *_: object) -> None:
        self.close()  # the base class would bypass this override

    def _timed(self, poll: Callable[..., _T], *args: Any, **kwargs: Any) -> _T:
        self._reporter.end_gap()
        try:
            return poll(*args, **kwargs)
        finally:
            now = self._reporter.begin_gap()
            # Read here and not in the background, where it could race with close.
            if now - self._member_id_read > 1:
                self._member_id_read = now
                with contextlib.suppress(RuntimeError):  # closed
                    self._reporter.member_id = self.memberid() or ""


class _Reporter:
    """Tracks and posts one consumer's poll gaps. Time spent waiting inside a poll does not count as a gap."""

    def __init__(self, config: dict[str, Any], url: str, token: str) -> None:
        self.closed = threading.Event()
        self.member_id = ""
        self._url, self._token = url.rstrip("/") + "/librdkafka", token.strip()
        self._own_stats_cb: Callable[[str], None] | None = config.get("stats_cb")
        self._identity = {
            "instance": f"{socket.gethostname()}/{os.getpid()}/{next(_count)}",
            "group": config.get("group.id", ""),
            "rack": config.get("client.rack", ""),
        }
        # librdkafka delivers statistics only inside a poll, and the first handler may already hang.
        self._statistics = json.dumps({"type": "consumer", "client_id": config.get("client.id", "rdkafka")})
        self._lock = threading.Lock()
        self._gap_began: float | None = None
        self._longest_s = [0.0, 0.0]  # in this window and the one before
        self._window_began = time.monotonic()

    def keep_statistics(self, statistics: str) -> None:
        self._statistics = statistics
        if self._own_stats_cb:
            self._own_stats_cb(statistics)

    def begin_gap(self) -> float:
        with self._lock:
            self._gap_began = time.monotonic()
            return self._gap_began

    def end_gap(self) -> None:
        with self._lock:
            self._longest_s[0] = max(self._longest_s[0], self._open_gap_s())
            self._gap_began = None

    def _open_gap_s(self) -> float:
        return 0.0 if self._gap_began is None else time.monotonic() - self._gap_began

    def run(self) -> None:
        failing = False
        while not self.closed.wait(INTERVAL_S):
            try:
                self._post(self._report())
                failing = False
            except Exception as error:
                if not failing:
                    reason = str(error) if isinstance(error, OSError) else type(error).__name__  # never the token
                    _log.warning("cannot report to Rackpulse; will keep trying: %s", reason)
                failing = True

    def _report(self) -> bytes:
        with self._lock:
            gaps = {"last_poll_seconds": self._open_gap_s(), "poll_gap_max_seconds": max(self._longest_s)}
            if time.monotonic() - self._window_began >= WINDOW_S:
                self._longest_s, self._window_began = [0.0, self._longest_s[0]], time.monotonic()
        added = {**self._identity, "member_id": self.member_id, **gaps}
        return json.dumps({**json.loads(self._statistics), "rackpulse": added}).encode()

    def _post(self, body: bytes) -> None:
        request = urllib.request.Request(self._url, body, {"Content-Type": "application/json"})
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        urllib.request.urlopen(request, timeout=INTERVAL_S).close()
