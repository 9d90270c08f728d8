"""Bounds on what one caller can make dwx do or remember."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

from werkzeug.exceptions import TooManyRequests

MAX_BODY_BYTES = 32 * 1024
MAX_HEADER_BYTES = 64 * 1024
THROTTLED_LINES_PER_MINUTE = 5

V = TypeVar("V")


class Recent(Generic[V]):
    """Values by key, with their age. The oldest go when it is full."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Hashable, tuple[float, V]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, max_age: float = math.inf) -> V | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry[1] if entry and time.monotonic() - entry[0] < max_age else None

    def put(self, key: Hashable, value: V) -> None:
        with self._lock:
            self._entries[key] = time.monotonic(), value
            self._entries.move_to_end(key)
            if len(self._entries) > self._capacity:
                self._entries.popitem(last=False)

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)


class RateLimit:
    """A token bucket for each key: a minute's worth at once, refilled evenly."""

    def __init__(self, per_minute: int, what: str) -> None:
        self._per_minute, self._what = per_minute, what
        self._full_at: Recent[float] = Recent(10_000)
        self._lock = threading.Lock()

    def spend(self, key: Hashable) -> None:
        with self._lock:
            now, step = time.monotonic(), 60 / self._per_minute
            owed = max(0, (self._full_at.get(key) or now) - now) + step
            if owed > 60:
                wait = math.ceil(owed - 60)
                raise TooManyRequests(
                    f"The limit is {self._per_minute} {self._what} a minute: try again in {wait} s.",
                    retry_after=wait,
                )
            self._full_at.put(key, now + owed)

    def refund(self, key: Hashable) -> None:
        with self._lock:
            if full_at := self._full_at.get(key):
                self._full_at.put(key, full_at - 60 / self._per_minute)
