"""Why a workload waits, and what to do. Nothing here does I/O."""

from collections.abc import Mapping

from dwx.config import Settings
from dwx.model.capacity import NodeRecord
from dwx.model.diagnosis import Findings
from dwx.model.objects import Kind, Object, Ref
from dwx.model.view import View
from dwx.model.workload import Workload

KINDS: tuple[Kind[Object], ...] = ()


class Diagnoser:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def update(
        self, view: View, workloads: Mapping[Ref, Workload], nodes: Mapping[str, NodeRecord], now: float
    ) -> Findings:
        return Findings()
