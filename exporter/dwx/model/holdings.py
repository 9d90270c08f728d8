"""What each owner holds: the figures that the recording rules turn into hours."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from operator import attrgetter
from typing import NamedTuple

from dwx.model.capacity import NodeRecord
from dwx.model.objects import Ref
from dwx.model.records import Records, changes
from dwx.model.snapshot import Snapshot
from dwx.model.workload import UNKNOWN_OWNER, Workload

DEVICE, SLICE = "device", "slice"

_NOBODY = (UNKNOWN_OWNER, "", "")
_JUDGEMENT = attrgetter("workload_id", "verdict")
_MIG = "nvidia.com/mig-"
_PARTS_OF_DEVICES = ("aws.amazon.com/neuroncore",)


class Account(NamedTuple):
    namespace: str
    owner: str
    team: str
    queue: str
    type: str
    activity: str
    scope: str


class Accelerator(NamedTuple):
    resource: str
    model: str
    unit: str


class Holding(NamedTuple):
    """A sum with an unknown term is left out."""

    account: Account
    cpu: float | None
    memory: float | None
    gpus: dict[Accelerator, float]


class Ledger:
    """A change to a workload adds up only its own account again."""

    def __init__(self, scope: str) -> None:
        self._scope = scope
        self._holdings = Records[Account, Holding]()
        self._members: defaultdict[Account, dict[Ref, Workload]] = defaultdict(dict)
        self._accounts: dict[Ref, Account] = {}
        self._accounts_by_owner: Counter[str] = Counter()
        self._snapshot = Snapshot(cluster="")
        self._named: Mapping[Ref, Workload] = {}

    @property
    def owners(self) -> int:
        return len(self._accounts_by_owner)

    def update(self, snapshot: Snapshot, named: Mapping[Ref, Workload]) -> Mapping[Account, Holding]:
        """A workload that is not among `named` still counts, but to nobody, which bounds the accounts."""
        touched = set()
        for ref in self._changed(snapshot, named):
            if account := self._accounts.pop(ref, None):
                del self._members[account][ref]
                touched.add(account)
            if (workload := snapshot.workloads.get(ref)) and workload.holds_resources:
                names = (workload.owner, workload.team, workload.queue) if ref in named else _NOBODY
                verdict = snapshot.activity.of(workload).verdict
                account = Account(workload.namespace, *names, workload.type, verdict, self._scope)
                self._accounts[ref], self._members[account][ref] = account, workload
                touched.add(account)
        nodes = changes(self._snapshot.nodes, snapshot.nodes)
        if any(_model(before) != _model(after) for _, before, after in nodes):
            touched.update(self._members)
        self._snapshot, self._named = snapshot, named
        before = self._holdings
        self._holdings = before.updated({account: self._add_up(account) for account in touched})
        for account in touched:
            self._accounts_by_owner[account.owner] += (account in self._holdings) - (account in before)
            if not self._accounts_by_owner[account.owner]:
                del self._accounts_by_owner[account.owner]
        return self._holdings

    def _changed(self, snapshot: Snapshot, named: Mapping[Ref, Workload]) -> set[Ref]:
        old = self._snapshot
        changed = {ref for ref, _, _ in changes(old.workloads, snapshot.workloads)}
        # Unless a namespace is past its limit, `named` is all of them.
        if named is not snapshot.workloads or self._named is not old.workloads:
            changed.update(self._named.keys() ^ named.keys())
        for ref, before, after in changes(old.activity.workloads, snapshot.activity.workloads):
            if not (before and after and _JUDGEMENT(before) == _JUDGEMENT(after)):
                changed.add(ref)
        return changed

    def _add_up(self, account: Account) -> Holding | None:
        if not self._members[account]:
            del self._members[account]
            return None
        return _holding(account, self._members[account].values(), self._snapshot.nodes)


def _model(node: NodeRecord | None) -> str:
    return node.gpu_model if node else ""


def _holding(account: Account, workloads: Collection[Workload], nodes: Mapping[str, NodeRecord]) -> Holding:
    held = [workload.allocated for workload in workloads]
    unknown = {resource for each in held for resource in each.unknown_gpus or ()}
    gpus: dict[Accelerator, float] = {}
    for workload in workloads:
        for accelerator, count in _accelerators(workload, nodes):
            if accelerator.resource not in unknown:
                gpus[accelerator] = gpus.get(accelerator, 0) + count
    return Holding(account, _sum([each.cpu for each in held]), _sum([each.memory for each in held]), gpus)


def _sum(terms: list[float | None]) -> float | None:
    return None if None in terms else round(sum(filter(None, terms)), 3)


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
                model = _model(nodes.get(pod.node))
                by_model[model] += pod.requests.get(resource, 0)
                claimed_model = model if pod.claims else claimed_model
        # What no pod requests by name came through a ResourceClaim.
        by_model[claimed_model] += held - sum(by_model.values())
        yield from (
            (accelerator_of(resource, model), count) for model, count in by_model.items() if count > 0
        )
