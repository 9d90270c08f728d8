"""Measured use, and idle or busy. It is polled, off the scrape path."""

from dwx.activity.metrics_api import KINDS
from dwx.activity.monitor import ActivityMonitor

__all__ = ["KINDS", "ActivityMonitor"]
