"""Mappings that remember how they differ from their predecessors, so that readers redo only what changed."""

from collections.abc import Hashable, Iterator, Mapping
from typing import TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

_REMEMBERED = 4096


class Records(dict[K, V]):
    """Never changed in place: `updated` gives the next in the line."""

    def __init__(self, items: Mapping[K, V] | None = None) -> None:
        super().__init__(items or {})
        self._line, self._age = object(), 0
        self._latest: tuple[K, ...] = ()

    def updated(self, new: Mapping[K, V | None]) -> "Records[K, V]":
        """None removes a key. Where nothing differs, the result is this same object."""
        differing = {key: value for key, value in new.items() if value != self.get(key)}
        if not differing:
            return self
        successor = Records(self)
        for key, value in differing.items():
            if value is None:
                del successor[key]
            else:
                successor[key] = value
        successor._line, successor._age = self._line, self._age + len(differing)
        successor._latest = (*self._latest, *differing)[-_REMEMBERED:]
        return successor

    def keys_changed_since(self, old: Mapping[K, V]) -> set[K] | None:
        """None when `old` is no recent predecessor."""
        if isinstance(old, Records) and old._line is self._line and 0 < self._age - old._age <= _REMEMBERED:
            return set(self._latest[old._age - self._age :])
        return None


def changes(old: Mapping[K, V], new: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    """Each key whose value differs, with its value before and after. Any two mappings will do."""
    if old is new:
        return
    keys = new.keys_changed_since(old) if isinstance(new, Records) else None
    for key in (*new, *old.keys() - new.keys()) if keys is None else keys:
        before, after = old.get(key), new.get(key)
        if before is not after and before != after:
            yield key, before, after
