"""Where objects come from. A live cluster and a set of files look the same from here on."""

from collections.abc import Collection, Iterable
from typing import Protocol

from dwx.model.health import Health
from dwx.model.objects import Kind, Object, Ref


class Sink(Protocol):
    """Takes a source's objects, from any thread."""

    def put(self, obj: Object) -> None: ...

    def remove(self, ref: Ref) -> None: ...

    def replace(self, kind: Kind[Object], scope: str, objects: Iterable[Object] | None) -> None:
        """A whole list for one namespace, or for all. None means that the kind is unseen there."""

    def reuse(self, obj: Object) -> Object: ...

    def count(self, kind: Kind[Object], scope: str) -> int: ...


class Source(Protocol):
    def connect(self, kinds: Collection[Kind[Object]], sink: Sink) -> None:
        """Says what to read, and for whom. Nothing is read yet."""

    def sync(self, kinds: Collection[Kind[Object]] | None = None) -> None:
        """Reads these kinds, or all, as they are now. Raises DwxError when the cluster cannot be read."""

    def watch(self) -> None:
        """Keeps the sink current from now on, in the background."""

    def close(self) -> None: ...

    def health(self) -> Health: ...

    def fetch(self, kind: Kind[Object], namespace: str) -> list[Object] | None:
        """The objects of any kind as they are now, past the sink. None when the kind does not exist."""
