"""Who has read each topic."""

from collections.abc import Hashable, Iterable

from dwx.inventory.store import Topic


class Readers:
    """Nearly every topic has one reader, which is kept in a tuple: a set would take five times the memory."""

    def __init__(self) -> None:
        self._keys: dict[Topic, tuple[Hashable] | set[Hashable]] = {}

    def __len__(self) -> int:
        return len(self._keys)

    def of(self, topic: Topic) -> Iterable[Hashable]:
        return self._keys.get(topic, ())

    def add(self, topic: Topic, key: Hashable) -> None:
        keys = self._keys.get(topic)
        if isinstance(keys, set):
            keys.add(key)
        else:
            self._keys[topic] = {*keys, key} if keys else (key,)

    def discard(self, topic: Topic, key: Hashable) -> None:
        keys = self._keys[topic]
        if isinstance(keys, set) and len(keys) > 1:
            keys.discard(key)
        else:
            del self._keys[topic]
