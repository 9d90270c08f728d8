"""One page of a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    everything: Sequence[T]
    number: int
    size: int

    @property
    def rows(self) -> Sequence[T]:
        return self.everything[self.skipped : self.skipped + self.size]

    @property
    def skipped(self) -> int:
        return (self.number - 1) * self.size

    @property
    def total(self) -> int:
        return len(self.everything)

    @property
    def last_number(self) -> int:
        return max(1, -(-self.total // self.size))

    def clamped(self) -> "Page[T]":
        """For a person, whose last page may have emptied since they opened it."""
        return Page(self.everything, min(self.number, self.last_number), self.size)
