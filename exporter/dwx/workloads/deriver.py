"""Finds which objects make up each workload, and builds its record."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from dwx.config import Settings
from dwx.model.core import NAMESPACE
from dwx.model.kueue import KUEUE_WORKLOAD
from dwx.model.objects import Kind, Object, Ref
from dwx.model.pod import POD, Pod
from dwx.model.view import Link, View
from dwx.model.workload import Workload
from dwx.workloads import frameworks, routes
from dwx.workloads.appwrapper import APP_WRAPPER, wrapper_of
from dwx.workloads.framework import Family, Framework
from dwx.workloads.record import build_record


@dataclass(frozen=True)
class WorkloadDeriver:
    settings: Settings
    cluster: str = ""
    stop_page: str = ""
    """The address of the page that confirms a stop. Empty where stopping is not possible."""

    @cached_property
    def frameworks(self) -> tuple[Framework, ...]:
        return frameworks.enabled(self.settings.frameworks)

    @cached_property
    def kinds(self) -> tuple[Kind[Object], ...]:
        """Every kind that it reads."""
        own = (kind for each in self.frameworks for kind in each.kinds + each.parts if kind.plural)
        return tuple(dict.fromkeys((POD, NAMESPACE, *own, APP_WRAPPER, *routes.KINDS, KUEUE_WORKLOAD)))

    @cached_property
    def _framework_of(self) -> dict[Kind[Object], Framework]:
        return {kind: framework for framework in self.frameworks for kind in framework.kinds}

    def link(self, obj: Object) -> Link | None:
        for framework in self.frameworks:
            if link := framework.link(obj):
                return link
        return None

    def subjects(self, obj: Object, link: Link | None) -> list[Ref]:
        """The workloads that may exist because this object does."""
        refs = [link.parent, link.otherwise] if link else []
        if obj.kind in self._framework_of:
            refs.append(obj.ref)
        return [ref for ref in refs if ref and ref.kind in self._framework_of]

    def derive(self, view: View, ref: Ref) -> Workload | None:
        family = self.family(view, ref)
        description = family and self._framework_of[ref.kind].describe(family)
        if not (family and description):
            return None
        return build_record(family, description, self.settings, self.cluster, self.stop_page)

    def family(self, view: View, ref: Ref) -> Family | None:
        """None unless `ref` is an outermost object, or the name that some pods go by."""
        root = view.get(*ref)
        if root and (link := self.link(root)) and _parent(view, link):
            return None
        below = list(_descendants(view, ref, {ref}))
        pods = sorted((obj for obj in below if isinstance(obj, Pod)), key=lambda pod: pod.name)
        parts = tuple(obj for obj in below if not isinstance(obj, Pod))
        # A worker group whose cluster does not exist is no workload, but a RayJob's cluster always is one.
        if root or pods or any(part.kind in self._framework_of or not ref.kind.plural for part in parts):
            return Family(ref, root, parts, tuple(pods), view, wrapper_of(view, ref))
        return None


def _parent(view: View, link: Link) -> Ref | None:
    parent = view.get(*link.parent)
    if parent is None:
        return link.otherwise or link.parent
    replaced_by_namesake = link.uid and parent.uid and link.uid != parent.uid
    return link.otherwise if replaced_by_namesake else link.parent


def _descendants(view: View, ref: Ref, seen: set[Ref]) -> Iterator[Object]:
    verdicts: dict[Link, bool] = {}
    for obj, link in view.linked_to(ref):
        if link not in verdicts:
            verdicts[link] = _parent(view, link) == ref
        if not verdicts[link]:
            continue
        if isinstance(obj, Pod):
            yield obj
        elif obj.ref not in seen:
            seen.add(obj.ref)
            yield obj
            yield from _descendants(view, obj.ref, seen)
