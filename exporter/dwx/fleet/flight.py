"""Lets many callers share one run of a costly query."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

_GATHER = 0.1
_REST = 1.0


class SharedQuery:
    """Each caller waits for a run that starts after it asked. Runs never overlap, and rest in between."""

    def __init__(self, query: Callable[[], None]) -> None:
        self._query = query
        self._lock = threading.Lock()
        self._running = threading.Lock()
        self._next: Future[None] | None = None
        self._ended = float("-inf")

    def run(self, timeout: float | None = None) -> None:
        """Raises what the query raised, or TimeoutError."""
        with self._lock:
            if self._next is None:
                self._next = Future()
                threading.Thread(target=self._fly, args=(self._next,), name="refresh", daemon=True).start()
            flight = self._next
        flight.result(timeout)

    def _fly(self, flight: Future[None]) -> None:
        with self._running:
            time.sleep(max(_GATHER, self._ended + _REST - time.monotonic()))
            with self._lock:
                self._next = None
            try:
                self._query()
                flight.set_result(None)
            except Exception as error:
                flight.set_exception(error)
            self._ended = time.monotonic()
