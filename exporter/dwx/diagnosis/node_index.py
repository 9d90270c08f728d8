"""Sets of nodes as bits of an integer, so that a question about 5,000 nodes is a few machine operations."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

from dwx.model.capacity import NodeRecord
from dwx.model.records import changes

NodeSet = int
Attribute = tuple[Any, ...]
"""A function of a node, and the arguments that follow the node."""
Test = tuple[Any, ...]
"""A function of an attribute's value, and the arguments that follow the value."""

_MOST_REMEMBERED = 512


class _Column:
    """The nodes by their value of one attribute, and the answers given so far, which are kept current."""

    def __init__(self, attribute: Attribute) -> None:
        self._read: Callable[..., Hashable] = attribute[0]
        self._arguments = attribute[1:]
        self.groups: dict[Any, NodeSet] = {}
        self.answers: dict[Test, NodeSet] = {}

    def move(self, bit: NodeSet, old: NodeRecord | None, new: NodeRecord | None) -> None:
        before, after = (node and self._read(node, *self._arguments) for node in (old, new))
        if old and new and before == after:
            return
        if old:
            self.groups[before] ^= bit
            if not self.groups[before]:
                del self.groups[before]
        if new:
            self.groups[after] = self.groups.get(after, 0) | bit
        for test, nodes in self.answers.items():
            if bool(old and test[0](before, *test[1:])) != bool(new and test[0](after, *test[1:])):
                self.answers[test] = nodes ^ bit

    def where(self, test: Test) -> NodeSet:
        if test not in self.answers:
            if len(self.answers) >= _MOST_REMEMBERED:
                del self.answers[next(iter(self.answers))]
            passes, *arguments = test
            self.answers[test] = sum(
                nodes for value, nodes in self.groups.items() if passes(value, *arguments)
            )
        return self.answers[test]


class NodeIndex:
    def __init__(self) -> None:
        self.all: NodeSet = 0
        self._nodes: Mapping[str, NodeRecord] = {}
        self._bits: dict[str, NodeSet] = {}
        self._columns: dict[Attribute, _Column] = {}

    def update(self, nodes: Mapping[str, NodeRecord]) -> list[str]:
        """The names of the nodes that came, went or changed."""
        changed = list(changes(self._nodes, nodes))
        self._nodes = nodes
        if len(changed) > len(nodes) // 2:  # Rebuilding what is asked for again is then cheaper.
            self._columns.clear()
        for name, before, after in changed:
            bit = self._bits.setdefault(name, ~self.all & (self.all + 1))  # the lowest free one
            for column in self._columns.values():
                column.move(bit, before, after)
            self.all = self.all | bit if after else self.all ^ self._bits.pop(name)
        return [name for name, _, _ in changed]

    def where(self, attribute: Attribute, test: Test) -> NodeSet:
        return self._column(attribute).where(test)

    def groups(self, attribute: Attribute, among: NodeSet) -> Iterator[tuple[Any, NodeSet]]:
        """Each value that some of these nodes have, with those that have it."""
        groups = self._column(attribute).groups
        return ((value, both) for value, nodes in groups.items() if (both := nodes & among))

    def values(self, attribute: Attribute, among: NodeSet) -> list[Any]:
        return [value for value, _ in self.groups(attribute, among)]

    def _column(self, attribute: Attribute) -> _Column:
        if attribute not in self._columns:
            if len(self._columns) >= _MOST_REMEMBERED:
                del self._columns[next(iter(self._columns))]
            column = self._columns[attribute] = _Column(attribute)
            for name, node in self._nodes.items():
                column.move(self._bits[name], None, node)
        return self._columns[attribute]
