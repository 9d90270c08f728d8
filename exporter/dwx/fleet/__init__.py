"""All clusters behind one view."""

from dwx.fleet.cluster import Cluster
from dwx.fleet.fleet import Fleet
from dwx.fleet.snapshots import watched_kinds

__all__ = ["Cluster", "Fleet", "watched_kinds"]
