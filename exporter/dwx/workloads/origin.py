"""Whose a workload is, and where it came from."""

from collections.abc import Iterable

from dwx.config import Settings
from dwx.model.core import NAMESPACE
from dwx.model.objects import Object
from dwx.model.view import View
from dwx.workloads.framework import Family

_SOURCE_KEYS = ("dwx/source", "hyperplane.dev/source")
_SOURCE_BY_OWNER = {
    ("kubeflow.org", "Notebook"): "session",
    ("kubeflow.org", "Trial"): "tuning",
    ("argoproj.io", "Workflow"): "pipeline",
}
# The CodeFlare SDK records the notebook that it ran in as /notebook/<namespace>/<name>.
_MANAGED_BY = "app.kubernetes.io/managed-by"
_MOST_OWNERS = 16


class Origin:
    def __init__(self, family: Family) -> None:
        self._family = family
        own = [family.root] if family.root else list(family.parts)
        self._lineage = _with_owners(family.view, own or family.pods[:1])
        # With only pods to go by, the first stands for the object; it comes again among the pods.
        self._holders = [*self._lineage, *family.pods, *family.parts]

    def tag(self, *keys: str) -> str:
        """The first key that the object, its owners or its pods carry."""
        return _first_tag(self._holders, keys)

    def owner(self, settings: Settings, framework_says: str) -> str:
        return (
            self.tag(*settings.owner_keys)
            or framework_says
            or self._namespace_tag(settings.namespace_owner_keys)
        )

    def team(self, settings: Settings, owner: str) -> str:
        teams, namespace = settings.teams.items(), self._family.ref.namespace
        return (
            self.tag(*settings.team_keys)
            or self._namespace_tag(settings.team_keys)
            or next((name for name, team in teams if owner in team.owners), "")
            or next((name for name, team in teams if namespace in team.namespaces), "")
        )

    def source(self) -> str:
        if written := self.tag(*_SOURCE_KEYS):
            return written
        for obj in self._lineage:
            if obj.annotations.get(_MANAGED_BY, "").startswith("/notebook/"):
                return "session"
            for owner in obj.owners:
                if source := _SOURCE_BY_OWNER.get((owner.group, owner.kind)):
                    return source
        return ""

    def _namespace_tag(self, keys: Iterable[str]) -> str:
        namespace = self._family.view.get(NAMESPACE, "", self._family.ref.namespace)
        return _first_tag([namespace] if namespace else [], keys)


def _first_tag(holders: list[Object], keys: Iterable[str]) -> str:
    for key in keys:
        for obj in holders:
            metadata = obj.metadata
            if (key in metadata.annotations or key in metadata.labels) and (value := obj.tag(key)):
                return value
    return ""


def _with_owners(view: View, objects: Iterable[Object]) -> list[Object]:
    """The objects, then their owners, nearest first."""
    lineage = list(objects)
    limit = len(lineage) + _MOST_OWNERS  # owner references can form a loop
    for obj in lineage:
        owners = filter(None, (view.owner(obj, reference) for reference in obj.owners))
        lineage.extend(owner for owner in owners if len(lineage) < limit)
    return lineage
