"""Lets a workload that has ended, and holds nothing, leave the view after a while."""

from collections.abc import Mapping

from dwx.model.objects import Ref
from dwx.model.records import Records, changes
from dwx.model.workload import Workload


class Retention:
    def __init__(self, seconds: float | None) -> None:
        """None keeps everything."""
        self._seconds = seconds
        self._derived: Mapping[Ref, Workload] = {}
        self._kept = Records[Ref, Workload]()
        self._expiries: dict[Ref, float] = {}
        self._seen_ending: dict[Ref, float] = {}
        """For those that record no end time, which would else leave the moment that a long run ends."""

    def apply(self, derived: Mapping[Ref, Workload], now: float) -> Mapping[Ref, Workload]:
        if self._seconds is None:
            return derived
        updates: dict[Ref, Workload | None] = {}
        for ref, before, workload in changes(self._derived, derived):
            updates[ref] = workload
            self._expiries.pop(ref, None)
            if not (workload and workload.ended):
                self._seen_ending.pop(ref, None)
                continue
            if before and not before.ended:
                self._seen_ending[ref] = now
            if not workload.holds_resources:
                end = workload.finished or self._seen_ending.get(ref) or workload.created or now
                self._expiries[ref] = end + self._seconds
        for ref in [ref for ref, expiry in self._expiries.items() if expiry <= now]:
            updates[ref] = None
            del self._expiries[ref]
        self._derived, self._kept = derived, self._kept.updated(updates)
        return self._kept
