"""Kueue's objects, in the fields that v1beta1 and v1beta2 share."""

from dwx.model.objects import Count, Kind, Object, Slim, Status
from dwx.model.podspec import PodTemplate

GROUP = "kueue.x-k8s.io"
VERSIONS = ("v1beta2", "v1beta1")
QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


class KueuePodSet(Slim, frozen=True):
    name: str = "main"
    count: Count = 1
    template: PodTemplate = PodTemplate()


class KueueWorkloadSpec(Slim, frozen=True):
    queue_name: str = ""
    active: bool = True
    pod_sets: tuple[KueuePodSet, ...] = ()


class KueueWorkload(Object, frozen=True):
    spec: KueueWorkloadSpec = KueueWorkloadSpec()
    status: Status = Status()

    @property
    def admitted(self) -> bool:
        return self.status.holds("Admitted")

    @property
    def finished(self) -> bool:
        return self.status.holds("Finished")


def _jobs(workload: KueueWorkload) -> list[tuple[str, str, str]]:
    return [(workload.namespace, owner.kind, owner.name) for owner in workload.owners]


KUEUE_WORKLOAD = Kind(GROUP, "Workload", "workloads", KueueWorkload, versions=VERSIONS, index=_jobs)
