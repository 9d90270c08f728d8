"""Everything known about one cluster at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from dwx.model.activity import ActivityReport
from dwx.model.capacity import ClusterSummary, NodeRecord
from dwx.model.diagnosis import Findings
from dwx.model.health import Health
from dwx.model.objects import Ref
from dwx.model.warnings import Warnings
from dwx.model.workload import Workload


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """Never changes once made. A record or a mapping that has not changed is the same object as before."""

    cluster: str
    description: str = ""
    settings_problem: str = ""
    health: Health = field(default_factory=Health)
    workloads: Mapping[Ref, Workload] = field(default_factory=dict)
    """Empty, like all below, unless the view is complete: partial totals would be wrong totals."""
    nodes: Mapping[str, NodeRecord] = field(default_factory=dict)
    summary: ClusterSummary | None = None
    warnings: Warnings | None = None
    findings: Findings = field(default_factory=Findings)
    activity: ActivityReport = field(default_factory=ActivityReport)
