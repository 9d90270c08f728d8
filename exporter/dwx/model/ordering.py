"""Sorting by a figure that may be unknown."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def unknown_last(items: Sequence[T], key: Callable[[T], Any], *, reverse: bool) -> list[T]:
    """Ties keep their order, and those whose key is None come last in either direction."""
    known = sorted((item for item in items if key(item) is not None), key=key, reverse=reverse)
    return known + [item for item in items if key(item) is None]
