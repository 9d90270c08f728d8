"""How many workers there are, how large they are, and what still waits."""

from collections import Counter
from collections.abc import Sequence

from dwx.model.pod import Pod
from dwx.model.quantity import UNKNOWN_AMOUNTS, Amounts, Resources, times, total
from dwx.model.workload import Group, Member, PodSet
from dwx.workloads.queueing import Queueing


def groups_of(
    members: Sequence[Member], pod_sets: Sequence[PodSet] | None, accelerators: Sequence[str], sees_pods: bool
) -> tuple[Group, ...]:
    pods: dict[str, list[Pod]] = {}
    asked: dict[str, list[PodSet]] = {}
    for pod, role in members:
        if role.group is not None and pod.alive:
            pods.setdefault(role.group, []).append(pod)
    for pod_set in pod_sets or ():
        if pod_set.role.group is not None:
            asked.setdefault(pod_set.role.group, []).append(pod_set)
    return tuple(
        Group(
            name=name,
            workers=len(pods.get(name, ())) if sees_pods else None,
            ready=sum(pod.ready for pod in pods.get(name, ())) if sees_pods else None,
            desired=None if pod_sets is None else desired_workers(asked.get(name, ())),
            size=Amounts.of(_size(pods.get(name, ()), asked.get(name, ())), accelerators, unset=None),
        )
        for name in sorted({*pods, *asked})
    )


def _size(pods: Sequence[Pod], pod_sets: Sequence[PodSet]) -> Resources:
    if pods:  # During a rollout they can differ: the most common size stands for the group.
        return dict(Counter(frozenset(pod.shape.size.items()) for pod in pods).most_common(1)[0][0])
    shape = max(pod_sets, key=lambda pod_set: pod_set.replicas).shape
    return shape.size if shape else {}


def desired_workers(pod_sets: Sequence[PodSet] | None) -> int | None:
    return None if pod_sets is None else sum(each.replicas for each in pod_sets if each.role.is_worker)


def main_size(groups: Sequence[Group]) -> Amounts:
    if not groups:
        return UNKNOWN_AMOUNTS
    return min(groups, key=lambda group: (-(group.workers or 0), -(group.desired or 0), group.name)).size


def waiting_for(pods: Sequence[Pod], queueing: Queueing, pod_sets: Sequence[PodSet]) -> Resources | None:
    if unscheduled := [pod.requests for pod in pods if pod.waiting]:
        return total(unscheduled)
    if not queueing.waiting or any(pod.alive for pod in pods):
        return None
    asked = [
        times(each.shape.requests, each.replicas) for each in queueing.pod_sets or pod_sets if each.shape
    ]
    return total(asked) if asked else None
