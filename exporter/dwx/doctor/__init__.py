"""`dwx doctor`: checks of dwx's own footing."""

from dwx.doctor.check import Check, Status
from dwx.doctor.cluster import examine_cluster
from dwx.doctor.monitoring import examine_prometheus

__all__ = ["Check", "Status", "examine_cluster", "examine_prometheus"]
