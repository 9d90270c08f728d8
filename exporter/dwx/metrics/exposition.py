"""Snapshots as Prometheus text. Series are rendered when they change, so a scrape only gathers blocks."""

import logging
import threading
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.openmetrics.exposition import generate_latest as generate_openmetrics

from dwx.config import Settings
from dwx.metrics import lines
from dwx.metrics.blocks import Block, text_of
from dwx.metrics.catalogue import PROCESS_TABLES, TABLES
from dwx.metrics.process import ProcessMetrics
from dwx.metrics.rendered import RenderedTable
from dwx.metrics.scene import Scene
from dwx.metrics.table import Metric, Table
from dwx.model.snapshot import Snapshot

log = logging.getLogger(__name__)

_RENDER_EVERY = 2.0

Snapshots = Callable[[], Iterable[Snapshot]]


class _RenderedCluster:
    def __init__(self, name: str, tables: Iterable[Table[Any]], settings: Settings) -> None:
        self._scene = Scene(settings)
        self.tables = [RenderedTable(table, name) for table in tables]

    def show(self, snapshot: Snapshot) -> None:
        self._scene.show(snapshot)
        for rendered in self.tables:
            rendered.update(rendered.table.rows(self._scene))


class Exposition:
    def __init__(self, settings: Settings, process: ProcessMetrics) -> None:
        self._settings, self.process = settings, process
        self._lock = threading.Lock()
        self._clusters: dict[str, _RenderedCluster] = {}
        self._fixed = _RenderedCluster("", PROCESS_TABLES, settings)
        self._fixed.show(Snapshot(cluster=""))

    def follow(self, snapshots: Snapshots) -> None:
        """Renders in the background from now on, which leaves a scrape little to do."""

        def keep_rendering() -> None:
            while True:
                try:
                    with self._lock:
                        self._update(snapshots())
                except Exception:
                    log.exception("Rendering hit a fault in dwx, and starts over. Please report this.")
                time.sleep(_RENDER_EVERY)

        threading.Thread(target=keep_rendering, name="render", daemon=True).start()

    def render(self, snapshots: Iterable[Snapshot], *, openmetrics: bool = False) -> bytes:
        return text_of(self.blocks(lambda: snapshots, openmetrics=openmetrics))

    def blocks(self, snapshots: Snapshots, *, openmetrics: bool = False) -> list[Block]:
        """The text of this moment."""
        blocks: list[Block] = []
        with self._lock:
            self._update(snapshots())
            by_cluster = (cluster.tables for cluster in self._clusters.values())
            for tables in (*zip(*by_cluster, strict=True), *zip(self._fixed.tables)):
                for index, metric in enumerate(tables[0].table.metrics):
                    if series := [block for table in tables for block in table.blocks(index)]:
                        blocks += _header(metric, openmetrics), *series
        encode: Any = generate_openmetrics if openmetrics else generate_latest
        return [*blocks, Block.of(encode(self.process.registry))]

    def _update(self, snapshots: Iterable[Snapshot]) -> None:
        # Should this fail halfway, no half-updated cluster is kept.
        before, self._clusters, clusters = self._clusters, {}, {}
        for snapshot in snapshots:
            name = snapshot.cluster
            clusters[name] = before.get(name) or _RenderedCluster(name, TABLES, self._settings)
            clusters[name].show(snapshot)
        self._clusters = clusters


@cache
def _header(metric: Metric[Any], openmetrics: bool) -> Block:
    return Block.of(lines.header(metric, openmetrics))
