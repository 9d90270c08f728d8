"""CPU and memory in use, from metrics.k8s.io. That API has no watch, so it is listed."""

import math
from collections.abc import Iterator, Mapping, Sequence

from dwx.activity.readings import ByPod, PodUse
from dwx.errors import DwxError
from dwx.kube.client import KubeError
from dwx.kube.source import Source
from dwx.model.activity import SignalHealth, SignalState, Use, total_use
from dwx.model.objects import Kind, Object, Slim, Time, seconds
from dwx.model.quantity import Quantity

_GROUP = "metrics.k8s.io"
_STALE_AFTER = 300


class _Container(Slim, frozen=True):
    usage: dict[str, Quantity] = {}


class _Metrics(Object, frozen=True):
    timestamp: Time | None = None
    containers: tuple[_Container, ...] = ()
    usage: dict[str, Quantity] = {}
    """A node's. A pod has only its containers'."""


POD_METRICS = Kind(_GROUP, "PodMetrics", "pods", _Metrics, versions=("v1beta1",))
NODE_METRICS = Kind(_GROUP, "NodeMetrics", "nodes", _Metrics, versions=("v1beta1",), namespaced=False)
KINDS = (POD_METRICS, NODE_METRICS)
"""Listed, and never watched."""


def pod_use(source: Source, namespaces: Sequence[str], now: float | None) -> ByPod[PodUse]:
    """With `now`, stale measurements are left out."""
    try:
        lists = [source.fetch(POD_METRICS, namespace) for namespace in namespaces or ("",)]
    except DwxError as error:
        if isinstance(error, KubeError) and error.status == 403:
            return ByPod(SignalHealth(SignalState.FORBIDDEN, f"dwx may not list {POD_METRICS.resource}."))
        return ByPod(SignalHealth(SignalState.FAILED, str(error)))
    if None in lists:
        why = "The cluster has no metrics-server." if now is not None else "The files hold no PodMetrics."
        return ByPod(SignalHealth(SignalState.ABSENT, why))
    pods = {(obj.namespace, obj.name): use for objects in lists for obj, use in _usable(objects, now)}
    return ByPod(SignalHealth(SignalState.OK), pods)


def node_use(source: Source, now: float | None) -> dict[str, Use]:
    return {obj.name: measured.use for obj, measured in _usable(source.fetch(NODE_METRICS, ""), now)}


def _usable(objects: Sequence[Object] | None, now: float | None) -> Iterator[tuple[Object, PodUse]]:
    for obj in objects or ():
        if not isinstance(obj, _Metrics) or obj.problems:
            continue
        at = seconds(obj.timestamp)
        if now is not None and at is not None and now - at > _STALE_AFTER:
            continue
        use = total_use([_use(each.usage) for each in obj.containers] or [_use(obj.usage)])
        if use and math.isfinite(use.cpu + use.memory):
            yield obj, PodUse(use, at)


def _use(usage: Mapping[str, float]) -> Use:
    return Use(usage.get("cpu", math.inf), usage.get("memory", math.inf))
