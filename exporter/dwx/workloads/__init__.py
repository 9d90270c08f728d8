"""Objects in, `Workload` records out. Nothing here does I/O."""

from dwx.workloads.deriver import WorkloadDeriver

__all__ = ["WorkloadDeriver"]
