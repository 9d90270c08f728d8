"""Queues and quotas as dwx reports them. None means unknown, never zero."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from dwx.model.quantity import Resources

ByFlavor = Mapping[tuple[str, str], float]
"""Amounts by flavor and resource, in base units."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ClusterQueueRecord:
    name: str
    cohort: str
    active: bool | None
    quota: ByFlavor
    borrowing_limit: ByFlavor
    used: ByFlavor | None
    borrowed: ByFlavor | None
    waiting: ByFlavor | None
    """Each request counts once, under the first flavor that could take it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class LocalQueueRecord:
    namespace: str
    name: str
    cluster_queue: str
    active: bool | None
    waiting: int | None
    admitted: int | None
    waiting_since: float | None
    """When the workload that has waited longest began to."""


@dataclass(frozen=True, slots=True)
class QueueReport:
    cluster_queues: tuple[ClusterQueueRecord, ...] = ()
    local_queues: tuple[LocalQueueRecord, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class QueueUse:
    """How one namespace uses the queues, in a cluster that has some."""

    namespace: str
    has_default: Mapping[str, bool]
    """By convention: `kueue` and `codeflare`. Empty where LocalQueues are unseen."""
    bypassing: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ResourceQuotaRecord:
    namespace: str
    name: str
    hard: Resources
    used: Resources


class PolicyMode(StrEnum):
    OFF = "off"
    ALL = "all"
    LABELLED = "labelled"


@dataclass(frozen=True, slots=True, kw_only=True)
class QueuePolicy:
    """A binding of an admission policy that demands the queue label."""

    binding: str
    mode: PolicyMode
    summary: str
    """One sentence on where it applies, or why it is off."""
