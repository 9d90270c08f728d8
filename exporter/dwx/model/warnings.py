"""A cluster's Warning events."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class WarningEvent:
    namespace: str
    """Of the object that it is about; empty for a node."""
    kind: str
    name: str
    reason: str
    message: str
    count: int
    last_seen: float


@dataclass(frozen=True, slots=True)
class Warnings:
    recent: tuple[WarningEvent, ...]
    """The newest first, up to a limit."""
    totals: Mapping[str, int]
    """How often each of a fixed set of reasons has occurred, counting from the events first listed."""
