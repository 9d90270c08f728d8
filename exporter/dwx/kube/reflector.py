"""Mirrors one resource in one scope: list, then watch, and start over when Kubernetes says so."""

import logging
import random
import threading
import time
from contextlib import suppress

from urllib3 import BaseHTTPResponse

from dwx.config import Settings
from dwx.kube.client import Client, KubeError, path_of
from dwx.kube.decode import Reader
from dwx.kube.discovery import FRESH_FOR, Discovery
from dwx.kube.listing import events, pages
from dwx.kube.source import Sink
from dwx.model.health import ResourceHealth, State
from dwx.model.objects import Kind, Object

log = logging.getLogger(__name__)

_PAUSE = {State.ABSENT: FRESH_FOR, State.FORBIDDEN: 15.0, State.SKIPPED: 120.0}
_FIRST_RETRY, _LONGEST_RETRY = 0.5, 15.0
_LONGEST_RETRY_AFTER = 60.0
_BLIP = 5.0
"""How long a routine reconnect or relist may take before the view counts as stale."""


class Reflector:
    def __init__(
        self,
        kind: Kind[Object],
        scope: str,
        client: Client,
        discovery: Discovery,
        sink: Sink,
        settings: Settings,
    ) -> None:
        self.kind, self.scope = kind, scope
        self._client, self._discovery, self._sink, self._settings = client, discovery, sink, settings
        self._reader = Reader(kind, settings.annotation_keys)
        self._selector = {"fieldSelector": kind.field_selector} if kind.field_selector else {}
        self._listing = threading.Lock()
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._stream: BaseHTTPResponse | None = None
        self._path = self._version = ""
        self._generation = 0
        self._state = State.SYNCING
        self._problem = self._forbidden_verb = ""
        self._last_sync: float | None = None
        self._lost: float | None = None
        self._errors = self._listed = 0
        self.failures = 0
        """Failures in a row."""
        self.failed_at = 0.0
        self.held_since: float | None = None
        """Since when the sink has held a view of the resource, without a break."""

    def run(self) -> None:
        while not self._closed.is_set():
            try:
                if not self._version:
                    self.relist()
                if self._version:
                    self._watch()
                if not self._version and self._state in _PAUSE:
                    self._closed.wait(_PAUSE[self._state] * random.uniform(0.8, 1.2))
            except KubeError as error:
                self._back_off(error.retry_after)
            except Exception:
                log.exception("Reading %s hit a fault in dwx, and starts over. Please report this.", self)
                self._version = ""
                self._fail(KubeError("An internal fault; see the log."))
                self._back_off(0)

    def close(self) -> None:
        self._closed.set()
        self._interrupt()

    def relist(self) -> None:
        """Reads the resource as it is now, from any thread. A watch under way starts again from there."""
        with self._listing:
            try:
                self._list()
            except KubeError as error:
                if error.status == 403:
                    self._unseen(State.FORBIDDEN)
                    self._forbid("list")
                elif error.status == 404:
                    self._unseen(State.ABSENT)
                else:
                    self._fail(error)
                    raise

    def health(self) -> ResourceHealth:
        with self._lock:
            lost_for = 0 if self._lost is None else time.monotonic() - self._lost
            state = State.STALE if self._state is State.CURRENT and lost_for > _BLIP else self._state
            if state is State.STALE and self.held_since and lost_for > self._settings.stale_grace:
                self._unseen(State.STALE)
            objects = self._sink.count(self.kind, self.scope) if self.held_since else self._listed or None
            return ResourceHealth(
                resource=self.kind.resource,
                scope=self.scope,
                state=state,
                last_sync=self._last_sync,
                errors=self._errors,
                objects=objects,
                forbidden_verb=self._forbidden_verb,
                problem=self._problem,
            )

    def __str__(self) -> str:
        return f"{self.kind.resource} in {self.scope}" if self.scope else self.kind.resource

    def _list(self) -> None:
        version = self._discovery.version_of(self.kind)
        if version is None:
            return self._unseen(State.ABSENT)
        if self._settings.namespaces and not self.kind.namespaced and not self._discovery.may_list(self.kind):
            return self._unseen(State.SKIPPED)
        path = path_of(self.kind, version, self.scope)
        objects: list[Object] = []
        for page in pages(self._client, path, self._reader, self._selector):
            objects += map(self._sink.reuse, page.objects)
            self._listed = len(objects)
        with self._lock:
            self._sink.replace(self.kind, self.scope, objects)
            self._restart(path, page.resource_version)
            self.held_since = self.held_since or time.monotonic()
            self._last_sync = time.time()
            if self._forbidden_verb != "watch":
                self._confirm()
        return None

    def _watch(self) -> None:
        with self._lock:
            generation, path, version = self._generation, self._path, self._version
        # The server ends each watch in time, so a connection that outlasts that has silently died.
        seconds = max(1, round(self._settings.watch_timeout * random.uniform(0.75, 1)))
        query = {
            "watch": 1,
            "resourceVersion": version,
            "allowWatchBookmarks": "true",
            "timeoutSeconds": seconds,
        }
        started = time.monotonic()
        try:
            response = self._client.open("GET", path, query | self._selector, timeout=seconds * 1.25 + 2)
            self._follow(response, generation)
        except KubeError as error:
            if generation == self._generation and not self._closed.is_set():
                self._watch_failed(error)
        else:
            lasted = time.monotonic() - started
            if lasted >= min(seconds, 1):
                self.failures = 0
            elif generation == self._generation:
                self._closed.wait(1 - lasted)  # Never spin on a server that hangs up at once.
        finally:
            self._stream = None

    def _follow(self, response: BaseHTTPResponse, generation: int) -> None:
        with self._lock:
            self._stream = response
            if generation != self._generation or self._closed.is_set():
                self._interrupt()
            else:
                self._confirm()
        for event in events(self._client, response):
            obj, version = self._reader.one(event.object)
            with self._lock:
                if generation != self._generation:
                    return
                if event.type == "DELETED":
                    self._sink.remove(obj.ref)
                elif event.type != "BOOKMARK" and obj.name:
                    self._sink.put(obj)
                self._version = version or self._version
        self._lost = time.monotonic()

    def _watch_failed(self, error: KubeError) -> None:
        if error.status in (403, 404, 410, 504):  # 504 is "too large resource version", after a restore.
            self._version = ""
        if error.status == 403:
            self._forbid("watch")  # Listing may still be allowed; then it is repeated instead.
        elif error.status in (404, 410):
            self._lost = self._lost or time.monotonic()
            self._errors += error.status == 410
            self.failures += 1
            self._back_off(0)
        else:
            self._fail(error)
            raise error

    def _restart(self, path: str, version: str) -> None:
        self._path, self._version = path, version
        self._generation += 1
        self._interrupt()

    def _interrupt(self) -> None:
        if stream := self._stream:
            with suppress(ValueError, RuntimeError, OSError):  # It may have ended by itself just now.
                stream.shutdown()

    def _confirm(self) -> None:
        if self._state in (State.FORBIDDEN, State.ABSENT):
            log.info("Now reading %s.", self)
        self._state, self._lost, self._last_sync = State.CURRENT, None, time.time()
        self._problem = self._forbidden_verb = ""

    def _unseen(self, state: State) -> None:
        with self._lock:
            # Where a CRD is not installed, there is known to be nothing.
            self._sink.replace(self.kind, self.scope, () if state is State.ABSENT else None)
            self._restart("", "")
            self._state, self.held_since, self._listed = state, None, 0
            if state is not State.STALE:
                self._lost, self.failures = None, 0
            if state in (State.ABSENT, State.SKIPPED):
                self._problem = self._forbidden_verb = ""

    def _forbid(self, verb: str) -> None:
        where = f"in the namespace {self.scope}" if self.scope else "across the cluster"
        problem = f"Forbidden to {verb} {self.kind.resource} {where}: grant list and watch on it"
        problem += (
            ", or name namespaces with --namespace." if self.kind.namespaced and not self.scope else "."
        )
        if not self._forbidden_verb:
            log.warning("%s", problem)
            self._errors += 1
        self._state, self._forbidden_verb, self._problem = State.FORBIDDEN, verb, problem

    def _fail(self, error: KubeError) -> None:
        with self._lock:
            self._errors += 1
            self.failures += 1
            self.failed_at = time.monotonic()
            if self.held_since or self._state not in (State.ABSENT, State.SKIPPED, State.FORBIDDEN):
                self._state, self._problem = State.STALE, str(error)
                self._lost = self._lost or self.failed_at

    def _back_off(self, retry_after: float) -> None:
        longest = min(_LONGEST_RETRY, _FIRST_RETRY * 2 ** min(self.failures - 1, 10))
        self._closed.wait(min(retry_after, _LONGEST_RETRY_AFTER) + random.uniform(longest / 2, longest))
