"""Counts Warning events by reason, and keeps the newest."""

import heapq

from dwx.model.core import EVENT, Event
from dwx.model.view import View
from dwx.model.warnings import WarningEvent, Warnings

MOST_RECENT = 200
_LONGEST_MESSAGE = 1024
_OTHER = "Other"
# Anyone can write an event with any reason, so only these become label values.
REASONS = (
    "BackOff",
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "Evicted",
    "EvictionThresholdMet",
    "Failed",
    "FailedAttachVolume",
    "FailedCreate",
    "FailedCreatePodSandBox",
    "FailedMount",
    "FailedScheduling",
    "NodeNotReady",
    "OOMKilling",
    "Preempted",
    "ProvisioningFailed",
    "Rebooted",
    "SystemOOM",
    "Unhealthy",
    _OTHER,
)


class WarningLog:
    def __init__(self) -> None:
        self._revision = -1
        self._warnings: Warnings | None = None
        self._counted: dict[tuple[str, str, str], int] = {}
        self._totals = dict.fromkeys(REASONS, 0)

    def update(self, view: View, scopes: tuple[str, ...]) -> Warnings | None:
        """None while dwx may not read events."""
        if view.revision(EVENT) != self._revision:
            self._revision = view.revision(EVENT)
            visible = any(view.sees(EVENT, scope) for scope in scopes or ("",))
            self._warnings = self._read(view) if visible else None
        return self._warnings

    def _read(self, view: View) -> Warnings:
        events = [event for event in view.all(EVENT) if event.type == "Warning"]
        before, self._counted = self._counted, {}
        for event in events:
            # A repeat raises the count of an event that already exists.
            key = event.namespace, event.name, event.uid
            self._counted[key] = event.occurrences
            reason = event.reason if event.reason in self._totals else _OTHER
            self._totals[reason] += max(0, event.occurrences - before.get(key, 0))
        newest = heapq.nlargest(MOST_RECENT, events, key=lambda event: event.last_seen)
        return Warnings(tuple(map(_record, newest)), dict(self._totals))


def _record(event: Event) -> WarningEvent:
    about = event.involved_object
    return WarningEvent(
        namespace=about.namespace,
        kind=about.kind,
        name=about.name,
        reason=event.reason,
        message=event.message[:_LONGEST_MESSAGE],
        count=event.occurrences,
        last_seen=event.last_seen,
    )
