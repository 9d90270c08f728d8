"""One workload among the objects of its namespace: all that a plan is made from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dwx.model.objects import Kind, Object, OwnerReference, Ref, T
from dwx.model.workload import PROTECTED, UNKNOWN_OWNER, Workload
from dwx.stop.kinds import BELONGINGS, KIND_NAMED
from dwx.stop.plan import Item, Step
from dwx.stop.request import Cause, RefusalError


@dataclass(frozen=True)
class Scene:
    workload: Workload
    objects: Mapping[Kind[Object], Sequence[Object]]
    """A kind that the cluster does not serve is left out, as is a forbidden one."""
    owner_keys: tuple[str, ...]
    wrapper: Object | None = None
    forbidden: Mapping[Kind[Object], str] = field(default_factory=dict)
    """What Kubernetes said, for each kind that may not be listed."""
    unanswered: Collection[Kind[Object]] = ()
    """Kinds of route whose list failed."""

    @property
    def root(self) -> Object | None:
        return self.get(self.workload.ref.kind, self.workload.name)

    @cached_property
    def pods(self) -> dict[Ref, Object]:
        return {member.pod.ref: member.pod for member in self.workload.members}

    def all(self, kind: Kind[T]) -> Sequence[T]:
        objects: Sequence[Any] = self.objects.get(kind, ())
        return objects

    def get(self, kind: Kind[Object], name: str) -> Object | None:
        return self._by_name.get((kind, name))

    def require(self, kind: Kind[Object]) -> None:
        """For a kind without which the plan could be wrong."""
        if kind in self.forbidden:
            raise RefusalError(
                Cause.FORBIDDEN, f"The plan depends on {kind.resource}. {self.forbidden[kind]}"
            )

    def resolve(self, reference: OwnerReference) -> Object | None:
        kind = KIND_NAMED.get((reference.group, reference.kind))
        owner = self.get(kind, reference.name) if kind else None
        return None if owner and owner.uid and reference.uid and owner.uid != reference.uid else owner

    def lineage(self, obj: Object) -> list[Object]:
        """The object, then its controller, and so on up to the last that can be seen."""
        chain = [obj]
        while (reference := controller_of(chain[-1])) and (owner := self.resolve(reference)):
            if owner in chain:  # Owner references can form a loop.
                break
            chain.append(owner)
        return chain

    def below(self, objects: Iterable[Object]) -> list[Object]:
        """What the garbage collector would take along with these, apart from belongings."""
        queue = list(objects)
        start, seen = len(queue), {obj.ref for obj in queue}
        for obj in queue:
            for child in self._children.get(obj.ref, ()):
                if child.ref not in seen:
                    seen.add(child.ref)
                    queue.append(child)
        return queue[start:]

    def item(self, obj: Object, *, holds_data: bool = False) -> Item:
        return Item(**self._identity(obj), holds_data=holds_data)

    def step(self, obj: Object, change: tuple[str, bool] | None = None) -> Step:
        return Step(**self._identity(obj), verb="patch" if change else "delete", api=obj.kind, change=change)

    def person_of(self, obj: Object) -> str:
        if tagged := self._tagged_owner(self.lineage(obj)):
            return tagged
        # The workload's owner may come from a single pod's label, which says nothing about the other pods.
        return UNKNOWN_OWNER if obj.ref in self.pods and self._pods_name_an_owner else self.workload.owner

    def _identity(self, obj: Object) -> dict[str, Any]:
        names = {"group": obj.kind.group, "kind": obj.kind.name, "namespace": obj.namespace, "name": obj.name}
        return names | {"uid": obj.uid, "owner": self.person_of(obj)}

    def _tagged_owner(self, objects: Iterable[Object]) -> str:
        return next((value for obj in objects for key in self.owner_keys if (value := obj.tag(key))), "")

    @cached_property
    def _pods_name_an_owner(self) -> bool:
        return bool(self._tagged_owner(self.pods.values()))

    @cached_property
    def _by_name(self) -> dict[tuple[Kind[Object], str], Object]:
        return {(kind, obj.name): obj for kind, objects in self.objects.items() for obj in objects}

    @cached_property
    def _children(self) -> dict[Ref, list[Object]]:
        children: dict[Ref, list[Object]] = {}
        for obj in self._by_name.values():
            for owner in () if obj.kind in BELONGINGS else filter(None, map(self.resolve, obj.owners)):
                children.setdefault(owner.ref, []).append(obj)
        return children


def controller_of(obj: Object) -> OwnerReference | None:
    """A reference to a known kind counts without the `controller` flag, which hand-made ones often lack."""
    flagged = (owner for owner in obj.owners if owner.controller)
    known = (owner for owner in obj.owners if (owner.group, owner.kind) in KIND_NAMED)
    # A pod may own others, to have them cleaned up, but it is no controller that dwx could stop.
    return next((owner for owner in (*flagged, *known) if (owner.group, owner.kind) != ("", "Pod")), None)


def title(obj: Object) -> str:
    return f"{obj.kind.name} {obj.name}"


def refuse_protected(obj: Object, name: str = "") -> None:
    if obj.tag(PROTECTED).lower() == "true":
        message = f'{name or title(obj)} is marked {PROTECTED}: "true". Remove that mark first.'
        raise RefusalError(Cause.PROTECTED, message)


def unsupported(message: str) -> RefusalError:
    return RefusalError(Cause.UNSUPPORTED, message)
