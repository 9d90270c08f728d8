"""Pods. They far outnumber everything else, so each is boiled down after decoding."""

import sys

from msgspec import field
from msgspec.structs import force_setattr

from dwx.model.objects import Condition, Kind, Metadata, Object, Slim, Status, Time, seconds
from dwx.model.podspec import DEFAULT_CONTAINER, PodSpec, Shape, shape_of
from dwx.model.quantity import Quantity, Resources


class StateDetail(Slim, frozen=True):
    reason: str = ""
    message: str = ""
    exit_code: int = 0
    finished_at: Time | None = None


class ContainerState(Slim, frozen=True):
    waiting: StateDetail | None = None
    terminated: StateDetail | None = None


class _InForce(Slim, frozen=True):
    requests: dict[str, Quantity] = {}


class ContainerStatus(Slim, frozen=True):
    name: str = ""
    image: str = ""
    ready: bool = False
    restart_count: int = 0
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()
    allocated_resources: dict[str, Quantity] = {}
    resources: _InForce = _InForce()


class _ClaimStatus(Slim, frozen=True):
    resource_claim_name: str = ""


class PodStatus(Status, frozen=True):
    pod_ip: str = field(default="", name="podIP")
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    resource_claim_statuses: tuple[_ClaimStatus, ...] = ()


class Pod(Object, frozen=True):
    shape: Shape = shape_of(PodSpec())
    node: str = ""
    phase: str = "Pending"
    ready: bool = False
    ip: str = ""
    claims: tuple[str, ...] = ()
    """The names of its ResourceClaims."""
    finished_at: float | None = None
    trouble: PodStatus | None = None
    """The whole status, kept only while the pod is neither Ready nor Succeeded."""

    @property
    def requests(self) -> Resources:
        return self.shape.requests

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def alive(self) -> bool:
        return not self.finished and not self.deleting

    @property
    def holds_resources(self) -> bool:
        """A terminating pod keeps its place on the node until it is gone."""
        return bool(self.node) and not self.finished

    @property
    def waiting(self) -> bool:
        return not self.node and self.alive

    def condition(self, type_: str) -> Condition | None:
        return self.trouble.condition(type_) if self.trouble else None


class WirePod(Slim, frozen=True):
    """A pod as the API writes it."""

    metadata: Metadata = Metadata()
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    def slim(self) -> Pod:
        spec, status = self.spec, self.status
        node = sys.intern(spec.node_name)
        if node:
            force_setattr(spec, "node_name", "")  # so that pods on different nodes share a shape
        ready = resize_infeasible = False
        for condition in status.conditions:
            if condition.type == "Ready":
                ready = condition.status == "True"
            elif condition.type == "PodResizePending":
                resize_infeasible = condition.reason == "Infeasible"
        containers = status.init_container_statuses + status.container_statuses
        resizes = [
            (each.name, each.allocated_resources, each.resources.requests)
            for each in containers
            if each.allocated_resources or each.resources.requests
        ]
        main = self.metadata.annotations.get(DEFAULT_CONTAINER, "")
        finished = status.phase in ("Succeeded", "Failed")
        return Pod(
            metadata=self.metadata,
            shape=shape_of(spec, main, resizes, resize_infeasible),
            node=node,
            phase=sys.intern(status.phase),
            ready=ready,
            ip=status.pod_ip,
            claims=self._claims() if spec.resource_claims else (),
            finished_at=_last_exit(containers) if finished else None,
            trouble=None if ready or status.phase == "Succeeded" else status,
        )

    def _claims(self) -> tuple[str, ...]:
        named = (claim.resource_claim_name for claim in self.spec.resource_claims)
        generated = (claim.resource_claim_name for claim in self.status.resource_claim_statuses)
        return tuple(sorted({*named, *generated} - {""}))


def _last_exit(containers: tuple[ContainerStatus, ...]) -> float | None:
    exits = (each.state.terminated.finished_at for each in containers if each.state.terminated)
    return seconds(max(filter(None, exits), default=None))


POD = Kind(
    "",
    "Pod",
    "pods",
    Pod,
    index=lambda pod: (pod.node,) if pod.holds_resources else (),
    found_for=lambda pod: (pod.node, pod.holds_resources, pod.requests, pod.claims),
)
"""`View.find(POD, node)` gives the pods that hold room on a node, for adding up that room."""
