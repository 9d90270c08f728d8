"""Whether Kueue holds a workload back."""

from typing import NamedTuple

from dwx.model.kueue import KUEUE_WORKLOAD, QUEUE_LABEL, KueueWorkload
from dwx.model.objects import Object
from dwx.model.view import View
from dwx.model.workload import PodSet, Role
from dwx.workloads.framework import Family

_ADMISSION_GATE = "kueue.x-k8s.io/admission"


class Queueing(NamedTuple):
    queue: str = ""
    waiting: bool = False
    deactivated: bool = False
    pod_sets: tuple[PodSet, ...] = ()


def kueue_workload_of(view: View, obj: Object) -> KueueWorkload | None:
    """The Kueue Workload that stands for an object. An elastic job has several; the live one counts."""
    owned = [
        workload
        for workload in view.find(KUEUE_WORKLOAD, (obj.namespace, obj.kind.name, obj.name))
        if (owner := workload.owner_of_kind(obj.kind))
        and (owner.uid == obj.uid or not (owner.uid and obj.uid))
    ]
    return max(owned, key=lambda each: (not each.finished, each.admitted, each.created or 0), default=None)


def queueing_of(family: Family, suspended: bool) -> Queueing:
    holders = filter(None, (family.root, *family.parts, *family.pods))
    label = next((obj.labels[QUEUE_LABEL] for obj in holders if obj.labels.get(QUEUE_LABEL)), "")
    gated = any(
        gate.name == _ADMISSION_GATE
        for pod in family.pods
        if pod.alive
        for gate in pod.shape.spec.scheduling_gates
    )
    workload = kueue_workload_of(family.view, family.root) if family.root else None
    if not workload:
        return Queueing(label, waiting=gated or (suspended and bool(label)))
    spec = workload.spec
    return Queueing(
        queue=label or spec.queue_name,
        waiting=spec.active and not workload.admitted and not workload.finished,
        deactivated=not spec.active,
        pod_sets=tuple(PodSet(Role(each.name), each.count, each.template.shape) for each in spec.pod_sets),
    )
