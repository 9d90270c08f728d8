"""Measured use, and idle or busy. It is polled, off the scrape path."""

from dwx.config import Settings
from dwx.kube.source import Source
from dwx.model.activity import ActivityReport
from dwx.model.snapshot import Snapshot


class ActivityMonitor:
    def __init__(self, source: Source, settings: Settings) -> None:
        self.interval = 30.0
        self.report = ActivityReport()

    def poll(self, snapshot: Snapshot) -> None:
        """Replaces `report`."""
