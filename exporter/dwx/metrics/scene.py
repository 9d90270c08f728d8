"""What the tables read: a cluster's snapshot, and what several of them need from it."""

from collections import Counter
from collections.abc import Mapping

from dwx.config import Settings
from dwx.model.health import State
from dwx.model.holdings import Account, Holding, Ledger
from dwx.model.objects import Ref
from dwx.model.pod import POD
from dwx.model.records import changes
from dwx.model.snapshot import Snapshot
from dwx.model.workload import Workload


class Scene:
    """Follows one cluster's snapshots by their changes."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.snapshot = settings, Snapshot(cluster="")
        self.workloads: Mapping[Ref, Workload] = {}
        """Those that get series."""
        self.dropped: dict[str, int] = {}
        """By namespace, how many do not."""
        self.scope: str | None = None
        """The namespaces whose pods dwx sees: empty for all of them, and None for none."""
        self.holdings: Mapping[Account, Holding] = {}
        self.owners = 0
        """How many hold something."""
        self._counts: Counter[str] = Counter()
        self._ledger: Ledger | None = None

    def show(self, snapshot: Snapshot) -> None:
        if snapshot.workloads is not self.snapshot.workloads:
            self._count(snapshot.workloads)
            self.workloads = _without_surplus(snapshot.workloads, self.dropped)
        if (scope := _scope(snapshot)) != self.scope:
            self.scope, self._ledger = scope, None if scope is None else Ledger(scope)
        self.holdings = self._ledger.update(snapshot, self.workloads) if self._ledger else {}
        self.owners = self._ledger.owners if self._ledger else 0
        self.snapshot = snapshot

    def _count(self, workloads: Mapping[Ref, Workload]) -> None:
        for (_, namespace, _), before, after in changes(self.snapshot.workloads, workloads):
            if before and after:
                continue
            self._counts[namespace] += 1 if after else -1
            if (surplus := self._counts[namespace] - self.settings.max_workloads_per_namespace) > 0:
                self.dropped[namespace] = surplus
            else:
                self.dropped.pop(namespace, None)
            if not self._counts[namespace]:
                del self._counts[namespace]


def _without_surplus(workloads: Mapping[Ref, Workload], dropped: Mapping[str, int]) -> Mapping[Ref, Workload]:
    """Past a namespace's limit, those that hold resources come first."""
    if not dropped:
        return workloads
    kept = dict(workloads.items())
    for namespace, count in dropped.items():
        crowd = [workload for ref, workload in kept.items() if ref.namespace == namespace]
        crowd.sort(key=lambda each: (not each.holds_resources, each.created or 0, each.sort_key))
        for workload in crowd[-count:]:
            del kept[workload.ref]
    return kept


def _scope(snapshot: Snapshot) -> str | None:
    seen = {
        each.scope
        for each in snapshot.health.resources
        if each.resource == POD.resource and each.state in (State.CURRENT, State.STALE)
    }
    return ",".join(sorted(seen)) if seen and snapshot.health.complete else None
