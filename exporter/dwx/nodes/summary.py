"""A cluster's totals."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dwx.config import Settings
from dwx.model.capacity import ClusterSummary, NodeRecord, NodeState, Room
from dwx.model.core import NODE
from dwx.model.objects import Object, Ref
from dwx.model.pod import POD, Pod
from dwx.model.quantity import Amounts, Resources, is_accelerator, total
from dwx.model.view import Link, View
from dwx.model.workload import Workload
from dwx.workloads.devices import reserved_by


@dataclass(frozen=True)
class HeldAccelerators:
    """The accelerators that pods hold on each node. This needs no right to read nodes."""

    settings: Settings

    def subjects(self, obj: Object, link: Link | None) -> tuple[str, ...]:
        if not (isinstance(obj, Pod) and obj.holds_resources):
            return ()
        has_any = obj.claims or any(is_accelerator(name, self.settings.accelerators) for name in obj.requests)
        return (obj.node,) if has_any else ()

    def derive(self, view: View, node: str) -> Resources:
        return Amounts.of(reserved_by(view, view.find(POD, node)), self.settings.accelerators).gpus


def summarise(
    view: View,
    workloads: Mapping[Ref, Workload],
    nodes: Mapping[str, NodeRecord],
    held: Mapping[str, Resources],
    settings: Settings,
) -> ClusterSummary:
    records = list(nodes.values())
    sees_nodes = view.sees(NODE)
    sees_pods = all(view.sees(POD, namespace) for namespace in settings.namespaces or ("",))
    states = dict.fromkeys(NodeState, 0) | Counter(record.state for record in records)
    requested = [record.requested for record in records if record.requested]
    # What a failed node once offered cannot be used now.
    usable = [record.allocatable for record in records if record.state is not NodeState.FAILED]
    return ClusterSummary(
        workloads=Counter(workload.type for workload in workloads.values() if not workload.ended),
        workloads_by_node=_by_node(workloads.values()),
        nodes=states if sees_nodes else None,
        capacity=_sum([record.capacity for record in records]) if sees_nodes else None,
        allocatable=_sum(usable) if sees_nodes else None,
        requested=_sum(requested) if sees_nodes and view.sees(POD) else None,
        other_gpus=_outside(workloads.values(), held.values()) if sees_pods else None,
    )


def _by_node(workloads: Iterable[Workload]) -> dict[str, dict[str, int]]:
    result: dict[str, dict[str, int]] = {}
    for workload in workloads:
        for node in workload.nodes:
            counts = result.setdefault(node, {})
            counts[workload.type] = counts.get(workload.type, 0) + 1
    return result


def _outside(workloads: Iterable[Workload], held: Iterable[Resources]) -> Resources:
    inside = total(workload.allocated.gpus for workload in workloads)
    return {name: max(0, count - inside.get(name, 0)) for name, count in sorted(total(held).items())}


def _sum(rooms: Sequence[Room]) -> Room:
    def known(values: list[float | None]) -> float | None:
        return None if None in values else round(sum(filter(None, values)), 3)

    return Room(
        cpu=known([room.cpu for room in rooms]),
        memory=known([room.memory for room in rooms]),
        gpus=dict(sorted(total(room.gpus for room in rooms).items())),
        disk=known([room.disk for room in rooms]),
    )
