"""What an action would do. The page, the API and the command line all show and run the same plan."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from dwx.model.objects import Kind, Object
from dwx.model.workload import Workload

_DIGEST_LENGTH = 12


class Action(StrEnum):
    STOP = "stop"
    SUSPEND = "suspend"
    RESUME = "resume"


@dataclass(frozen=True, kw_only=True)
class Item:
    """An object that an action touches."""

    group: str
    kind: str
    namespace: str
    name: str
    uid: str = ""
    owner: str = ""

    @property
    def is_pod(self) -> bool:
        return (self.group, self.kind) == ("", "Pod")

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


@dataclass(frozen=True, kw_only=True)
class Step(Item):
    """One write. `verb`, `group`, `resource`, `namespace` and `name` are what an access review asks about."""

    verb: Literal["delete", "patch"]
    api: Kind[Object]
    change: tuple[str, bool] | None = None
    """For a patch: the field of `spec`, and its new value."""

    @property
    def resource(self) -> str:
        return self.api.plural

    @property
    def description(self) -> str:
        if self.change is None:
            return f"delete {self}"
        return f"set spec.{self.change[0]} to {json.dumps(self.change[1])} on {self}"


@dataclass(frozen=True, kw_only=True)
class Plan:
    action: Action
    workload: Workload
    """As it is at this moment, which may be ahead of the snapshot."""
    steps: tuple[Step, ...] = ()
    """In order. The last one takes away the object that gives the workload its id."""
    dependents: tuple[Item, ...] = ()
    """What Kubernetes or an operator deletes as a result of the steps."""
    owners: tuple[str, ...] = ()
    """Of the workload, and of every pod and object in the plan. `unknown` can be among them."""
    warnings: tuple[str, ...] = ()
    must_type_name: bool = False
    refusal: str = ""
    """Why the action cannot be carried out. Empty when it can, like the two below."""
    why_not_suspend: str = ""
    why_not_resume: str = ""

    @property
    def hash(self) -> str:
        """One digest for each thing to agree to, so that what is left of a half-done plan still matches."""
        return "-".join(sorted(self._digests()))

    def within(self, agreed_hash: str) -> bool:
        """Whether it does nothing that the plan with this hash would not have done."""
        return self._digests() <= set(agreed_hash.split("-"))

    def _digests(self) -> set[str]:
        subject = (self.action, self.workload.cluster, str(self.workload.ref))
        encoded = (json.dumps([*subject, *term]).encode() for term in self._terms())
        return {hashlib.sha256(term).hexdigest()[:_DIGEST_LENGTH] for term in encoded}

    def _terms(self) -> Iterator[tuple[str, ...]]:
        # Pods count by owner alone, since an autoscaler adds and removes them, down to none.
        yield "", "Pod", self.workload.owner
        for item in (*self.steps, *self.dependents):
            if isinstance(item, Step) and not item.is_pod:
                yield item.verb, item.group, item.kind, item.name, item.uid, item.owner
            else:
                yield item.group, item.kind, item.owner
