"""Measured use, idle or busy, and what each owner holds."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

from dwx.config import Settings
from dwx.metrics.families import nodes, workloads
from dwx.metrics.table import Metric, R, Table, one_row
from dwx.model.activity import UNMEASURED, Activity, ActivityReport, Signal, SignalHealth, Use, Verdict
from dwx.model.health import State
from dwx.model.holdings import Accelerator, Account, Holding, Ledger
from dwx.model.objects import Ref
from dwx.model.pod import POD
from dwx.model.snapshot import Snapshot

_IDLE = {Verdict.IDLE: 1, Verdict.BUSY: 0}
_LEDGERS: WeakKeyDictionary[ActivityReport, Ledger] = WeakKeyDictionary()


class _Measured(NamedTuple):
    identity: tuple[str, ...]
    activity: Activity


def _remembered(rows: Callable[[Snapshot, Settings], R]) -> Callable[[Snapshot, Settings], R]:
    """Walks the workloads again only after a poll or a change. A report's entry goes when the report does."""
    memory: WeakKeyDictionary[ActivityReport, tuple[object, object, R]] = WeakKeyDictionary()

    def remembering(snapshot: Snapshot, settings: Settings) -> R:
        last = memory.get(snapshot.activity)
        if last is None or last[0] is not snapshot.workloads or last[1] is not snapshot.nodes:
            last = memory[snapshot.activity] = snapshot.workloads, snapshot.nodes, rows(snapshot, settings)
        return last[2]

    return remembering


@_remembered
def _measured(snapshot: Snapshot, settings: Settings) -> dict[Ref, _Measured]:
    if not snapshot.activity.workloads:
        return {}
    return {
        ref: _Measured(workloads.identity(workload), activity)
        for ref, workload in workloads.exported(snapshot, settings).items()
        if (activity := snapshot.activity.of(workload)) is not UNMEASURED
    }


@_remembered
def _measured_nodes(snapshot: Snapshot, settings: Settings) -> dict[str, tuple[str, str, Use]]:
    used = snapshot.activity.nodes
    return {name: (name, node.pool, used[name]) for name, node in snapshot.nodes.items() if name in used}


def _scope(snapshot: Snapshot) -> str | None:
    """The namespaces whose pods dwx sees: empty for all of them, and None for none."""
    seen = {
        each.scope
        for each in snapshot.health.resources
        if each.resource == POD.resource and each.state in (State.CURRENT, State.STALE)
    }
    return ",".join(sorted(seen)) if seen and snapshot.health.complete else None


@_remembered
def _holdings(snapshot: Snapshot, settings: Settings) -> Mapping[Account, Holding]:
    ledger = _LEDGERS.get(snapshot.activity) or _LEDGERS.setdefault(snapshot.activity, Ledger())
    return ledger.update(snapshot, workloads.exported(snapshot, settings))


def _scoped_holdings(snapshot: Snapshot, settings: Settings) -> dict[Account, tuple[str, Holding]]:
    if (scope := _scope(snapshot)) is None:
        return {}
    return {account: (scope, holding) for account, holding in _holdings(snapshot, settings).items()}


def _owner_count(snapshot: Snapshot, settings: Settings) -> tuple[str, int] | None:
    if (scope := _scope(snapshot)) is None:
        return None
    return scope, len({account.owner for account in _holdings(snapshot, settings)})


def _use_metrics(prefix: str, help_: str, use: Callable[[R], Use | None]) -> Iterator[Metric[R]]:
    yield Metric(f"{prefix}_cpu_cores", help_.format("CPU cores"), lambda row: getattr(use(row), "cpu", None))
    yield Metric(
        f"{prefix}_memory_bytes", help_.format("Memory"), lambda row: getattr(use(row), "memory", None)
    )


WORKLOADS = Table[_Measured](
    title="Use and activity of workloads",
    rows=_measured,
    labels=workloads.LABELS,
    identity=lambda row: row.identity,
    metrics=(
        *_use_metrics(
            "dwx_workload_used",
            "{} in use, from metrics.k8s.io. Absent unless every running pod is measured.",
            lambda row: row.activity.used,
        ),
        Metric(
            "dwx_workload_idle",
            "1 when idle, 0 when busy. Absent when unknown.",
            lambda row: _IDLE.get(row.activity.verdict),
        ),
        Metric(
            "dwx_workload_idle_since_timestamp_seconds",
            "Since when dwx has seen it idle without a break. Only while idle.",
            lambda row: row.activity.idle_since,
        ),
        Metric(
            "dwx_workload_idle_evidence_info",
            "1, with the signals that idle or busy rests on, such as cpu,gpu or notebook or ray or dask.",
            lambda row: {",".join(signals): 1} if (signals := row.activity.signals) else None,
            ("evidence",),
        ),
    ),
)

OWNERS = Table[tuple[str, Holding]](
    title="What each owner holds. `activity` is idle, busy or unknown",
    rows=_scoped_holdings,
    labels=(*Account._fields, "scope"),
    identity=lambda row: (*row[1].account, row[0]),
    metrics=(
        Metric(
            "dwx_owner_allocated_cpu_cores", "CPU cores reserved for their workloads.", lambda row: row[1].cpu
        ),
        Metric(
            "dwx_owner_allocated_memory_bytes",
            "Memory reserved for their workloads.",
            lambda row: row[1].memory,
        ),
        Metric(
            "dwx_owner_allocated_gpus",
            "Accelerators reserved for their workloads. The unit is device, or slice for a part of one.",
            lambda row: row[1].gpus,
            Accelerator._fields,
        ),
    ),
)

OWNER_COUNT = Table[tuple[str, int]](
    title="Clusters",
    rows=lambda snapshot, settings: one_row(_owner_count(snapshot, settings)),
    labels=("scope",),
    identity=lambda row: row[:1],
    metrics=(
        Metric(
            "dwx_cluster_owners",
            "Owners who hold resources. As on dwx_owner series, scope lists the namespaces read, if not all.",
            lambda row: row[1],
        ),
    ),
)

NODES = Table[tuple[str, str, Use]](
    title="Nodes",
    rows=_measured_nodes,
    labels=nodes.LABELS,
    identity=lambda row: row[:2],
    metrics=(*_use_metrics("dwx_node_used", "{} in use, from metrics.k8s.io.", lambda row: row[2]),),
)

TOTALS = Table[Use | None](
    title="Clusters",
    rows=lambda snapshot, _: one_row(snapshot.activity.total),
    metrics=(*_use_metrics("dwx_cluster_used", "{} in use on the nodes that report it.", lambda use: use),),
)

SIGNALS = Table[tuple[Signal, SignalHealth]](
    title="Where use is read from: `signal` is cpu (metrics.k8s.io) or gpu (DCGM series in Prometheus)",
    rows=lambda snapshot, _: {row[0]: row for row in snapshot.activity.signals.items()},
    labels=("signal",),
    identity=lambda row: row[:1],
    metrics=(
        Metric(
            "dwx_exporter_signal_state",
            "1 for its state: ok, off (no --prometheus), absent (not installed), forbidden or failed.",
            lambda row: {row[1].state: 1},
            ("state",),
        ),
    ),
)

TABLES = (WORKLOADS, OWNERS, OWNER_COUNT, NODES, TOTALS, SIGNALS)
