"""Why a workload waits."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Findings:
    pass
