"""Turns an inventory into snapshots, redoing only the parts whose inputs have changed."""

from collections.abc import Mapping
from dataclasses import replace

from dwx import diagnosis
from dwx.config import Settings
from dwx.inventory import Inventory
from dwx.model.activity import ActivityReport
from dwx.model.capacity import ClusterSummary
from dwx.model.core import EVENT, NODE
from dwx.model.objects import Kind, Object, Ref
from dwx.model.pod import POD
from dwx.model.snapshot import Snapshot
from dwx.model.view import View
from dwx.model.workload import Workload
from dwx.nodes.records import NodeDeriver
from dwx.nodes.summary import HeldAccelerators, summarise
from dwx.nodes.warnings import WarningLog
from dwx.workloads import WorkloadDeriver


def watched_kinds(settings: Settings) -> tuple[Kind[Object], ...]:
    """Every kind that dwx lists and watches. The chart's RBAC is made from this."""
    return tuple(dict.fromkeys((*WorkloadDeriver(settings).kinds, NODE, EVENT, *diagnosis.KINDS)))


class SnapshotMaker:
    def __init__(self, inventory: Inventory, deriver: WorkloadDeriver) -> None:
        self._inventory, self._settings = inventory, deriver.settings
        self._workloads = inventory.track(deriver)
        self._nodes = inventory.track(NodeDeriver(deriver.settings, deriver.cluster))
        self._held = inventory.track(HeldAccelerators(deriver.settings))
        self._warnings = WarningLog()
        self._diagnoser = diagnosis.Diagnoser(deriver.settings)
        self._derived: Mapping[Ref, Workload] = {}
        self._unexpired: Mapping[Ref, Workload] = {}
        self._next_expiry = float("inf")
        self._summary: tuple[tuple[object, ...], ClusterSummary] | None = None

    def fill(self, base: Snapshot, activity: ActivityReport, now: float) -> Snapshot:
        if not base.health.complete:
            return base
        with self._inventory.flush() as view:
            workloads, nodes = self._without_expired(self._workloads(), now), self._nodes()
            return replace(
                base,
                health=replace(base.health, unreadable=tuple(sorted(self._inventory.unreadable.items()))),
                workloads=workloads,
                nodes=nodes,
                summary=self._summarise(view, workloads),
                warnings=self._warnings.update(view, self._settings.namespaces),
                findings=self._diagnoser.update(view, workloads, nodes, now),
                activity=activity,
            )

    def _without_expired(self, derived: Mapping[Ref, Workload], now: float) -> Mapping[Ref, Workload]:
        if self._settings.from_file:  # A file is a moment in the past; the clock says nothing about it.
            return derived
        if derived is not self._derived or now >= self._next_expiry:
            expiries = {
                ref: ended + self._settings.finished_retention
                for ref, each in derived.items()
                if each.ended and not each.holds_resources and (ended := each.finished or each.created)
            }
            self._derived = derived
            self._unexpired = {ref: each for ref, each in derived.items() if expiries.get(ref, now + 1) > now}
            self._next_expiry = min((time for time in expiries.values() if time > now), default=float("inf"))
        return self._unexpired

    def _summarise(self, view: View, workloads: Mapping[Ref, Workload]) -> ClusterSummary:
        nodes, held = self._nodes(), self._held()
        inputs = (workloads, nodes, held, view.sees(NODE), view.revision(POD) if not nodes else 0)
        if self._summary is None or self._summary[0] != inputs:
            self._summary = inputs, summarise(view, workloads, nodes, held, self._settings)
        return self._summary[1]
