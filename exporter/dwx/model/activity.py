"""Measured use, and idle or busy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ActivityReport:
    pass
