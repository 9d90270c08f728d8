"""What each owner holds: the figures that the recording rules turn into hours."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dwx.model.capacity import NodeRecord
from dwx.model.objects import Ref
from dwx.model.snapshot import Snapshot
from dwx.model.workload import UNKNOWN_OWNER, Workload

DEVICE, SLICE = "device", "slice"

_NOBODY = (UNKNOWN_OWNER, "", "")
_MIG = "nvidia.com/mig-"
_PARTS_OF_DEVICES = ("aws.amazon.com/neuroncore",)


class Account(NamedTuple):
    namespace: str
    owner: str
    team: str
    queue: str
    type: str
    activity: str


class Accelerator(NamedTuple):
    resource: str
    model: str
    unit: str


@dataclass(slots=True)
class Holding:
    account: Account
    cpu: float = 0
    memory: float = 0
    gpus: dict[Accelerator, float] = field(default_factory=dict)


def holdings(snapshot: Snapshot, named: Container[Ref]) -> dict[Account, Holding]:
    """A workload that is not among `named` still counts, but to nobody, which bounds the accounts."""
    found: dict[Account, Holding] = {}
    for workload in snapshot.workloads.values():
        if not workload.holds_resources:
            continue
        verdict = snapshot.activity.of(workload).verdict
        names = (workload.owner, workload.team, workload.queue) if workload.ref in named else _NOBODY
        account = Account(workload.namespace, *names, workload.type, verdict)
        holding = found.get(account) or found.setdefault(account, Holding(account))
        holding.cpu = round(holding.cpu + (workload.allocated.cpu or 0), 3)
        holding.memory += workload.allocated.memory or 0
        for accelerator, count in _accelerators(workload, snapshot.nodes):
            holding.gpus[accelerator] = holding.gpus.get(accelerator, 0) + count
    return found


def accelerator_of(resource: str, node_model: str) -> Accelerator:
    """A slice or a share is a model of its own, spelt as NVIDIA's node labels do, so it has its own price."""
    model = node_model
    if resource.startswith(_MIG) and "-MIG-" not in model:
        model += f"-MIG-{resource.removeprefix(_MIG).removesuffix('.shared')}"
    if resource.endswith(".shared") and not model.endswith("-SHARED"):
        model += "-SHARED"
    partial = "-MIG-" in model or model.endswith("-SHARED") or resource in _PARTS_OF_DEVICES
    return Accelerator(resource, model if node_model else resource, SLICE if partial else DEVICE)


def _accelerators(workload: Workload, nodes: Mapping[str, NodeRecord]) -> Iterator[tuple[Accelerator, float]]:
    for resource, held in workload.allocated.gpus.items():
        by_model: defaultdict[str, float] = defaultdict(float)
        claimed_model = ""
        for pod, _ in workload.members:
            if pod.holds_resources:
                model = nodes[pod.node].gpu_model if pod.node in nodes else ""
                by_model[model] += pod.requests.get(resource, 0)
                claimed_model = model if pod.claims else claimed_model
        # What no pod requests by name came through a ResourceClaim.
        by_model[claimed_model] += held - sum(by_model.values())
        yield from (
            (accelerator_of(resource, model), count) for model, count in by_model.items() if count > 0
        )
