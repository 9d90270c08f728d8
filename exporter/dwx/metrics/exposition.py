"""Snapshots as Prometheus text. Each row is rendered when it changes; a scrape joins the cached bytes."""

import hashlib
import logging
import math
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.openmetrics.exposition import generate_latest as generate_openmetrics

from dwx.config import Settings
from dwx.metrics.catalogue import PROCESS_TABLES, TABLES
from dwx.metrics.process import ProcessMetrics
from dwx.metrics.table import MAX_LABEL_LENGTH, Metric, Table
from dwx.model.records import changes
from dwx.model.snapshot import Snapshot
from dwx.text import MAX_URL_LENGTH

log = logging.getLogger(__name__)

_RENDER_EVERY = 2.0
_ROWS_IN_A_CHUNK = 2000


class Exposition:
    def __init__(self, settings: Settings, process: ProcessMetrics) -> None:
        self._settings, self.process = settings, process
        self._lock = threading.Lock()
        self._caches: dict[str, list[_RenderedTable]] = {}
        self._fixed = [_RenderedTable(table, "") for table in PROCESS_TABLES]
        for cache in self._fixed:
            cache.update(cache.table.rows(Snapshot(cluster=""), settings))

    def follow(self, snapshots: Callable[[], Iterable[Snapshot]]) -> None:
        """Renders in the background from now on, which leaves a scrape little but joining."""

        def keep_rendering() -> None:
            while True:
                try:
                    self.update(snapshots())
                except Exception:
                    log.exception("Rendering metrics hit a fault in dwx. Please report this.")
                time.sleep(_RENDER_EVERY)

        threading.Thread(target=keep_rendering, name="render", daemon=True).start()

    def update(self, snapshots: Iterable[Snapshot]) -> None:
        """Renders what has changed."""
        with self._lock:
            caches = {}
            for snapshot in snapshots:
                name = snapshot.cluster
                caches[name] = self._caches.get(name) or [_RenderedTable(table, name) for table in TABLES]
                for cache in caches[name]:
                    cache.update(cache.table.rows(snapshot, self._settings))
            self._caches = caches

    def render(self, snapshots: Iterable[Snapshot], *, openmetrics: bool = False) -> bytes:
        return b"".join(self.chunks(snapshots, openmetrics=openmetrics))

    def chunks(self, snapshots: Iterable[Snapshot], *, openmetrics: bool = False) -> Iterator[bytes]:
        """One moment's text in pieces, so that a large scrape need not be held whole."""
        self.update(snapshots)
        parts: list[bytes] = []
        with self._lock:
            for caches in (*zip(*self._caches.values(), strict=True), *zip(self._fixed)):
                for column, metric in enumerate(caches[0].table.metrics):
                    if any(cache.lines[column] for cache in caches):
                        parts.append(_header(metric, openmetrics))
                        for cache in caches:
                            parts += cache.lines[column].values()
        encode: Any = generate_openmetrics if openmetrics else generate_latest
        for start in range(0, len(parts), _ROWS_IN_A_CHUNK):
            yield b"".join(parts[start : start + _ROWS_IN_A_CHUNK])
        yield encode(self.process.registry)


class _RenderedTable:
    def __init__(self, table: Table[Any], cluster: str) -> None:
        self.table = table
        self.lines: list[dict[Hashable, bytes]] = [{} for _ in table.metrics]
        self._cluster = [_label("cluster", cluster)] if cluster else []
        self._rows: Mapping[Hashable, Any] = {}

    def update(self, rows: Mapping[Hashable, Any]) -> None:
        for key, _, row in changes(self._rows, rows):
            if row is None:
                for lines in self.lines:
                    lines.pop(key, None)
            else:
                self._render(key, row)
        self._rows = rows

    def _render(self, key: Hashable, row: Any) -> None:
        shared = [*self._cluster, *map(_label, self.table.labels, self.table.identity(row))]
        for metric, lines in zip(self.table.metrics, self.lines, strict=True):
            if text := "".join(_samples(metric, row, shared)):
                lines[key] = text.encode(errors="replace")
            else:
                lines.pop(key, None)


def _samples(metric: Metric[Any], row: Any, shared: list[str]) -> Iterator[str]:
    value = metric.value(row)
    if value is None:
        return
    for own, number in [((), value)] if isinstance(value, int | float) else value.items():
        if number is not None:
            labels = ",".join([*shared, *map(_label, metric.labels, (own,) if isinstance(own, str) else own)])
            figure = "+Inf" if number == math.inf else int(number) if number == int(number) else number
            yield f"{metric.name}{{{labels}}} {figure}\n" if labels else f"{metric.name} {figure}\n"


@lru_cache(maxsize=8192)
def _label(name: str, value: str) -> str:
    limit = MAX_URL_LENGTH if name.endswith("_url") else MAX_LABEL_LENGTH
    if len(value) > limit:  # The hash keeps apart two values that differ only past the cut.
        value = f"{value[: limit - 9]}~{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:8]}"
    escaped = value.replace("\\", "\\\\").replace("\n", "\\n").replace('"', '\\"').replace("\0", "\ufffd")
    return f'{name}="{escaped}"'


def _header(metric: Metric[Any], openmetrics: bool) -> bytes:
    family = metric.name.removesuffix("_total") if openmetrics else metric.name
    return f"# HELP {family} {metric.help}\n# TYPE {family} {metric.type}\n".encode()
