"""A pod's spec, and what it comes to for the scheduler."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import msgspec
from msgspec.structs import force_setattr

from dwx.model.objects import Slim
from dwx.model.quantity import Quantity, Resources, peak, total

DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"

_INJECTED_SIDECARS = frozenset(
    {"istio-proxy", "linkerd-proxy", "envoy-sidecar", "kuma-sidecar", "consul-dataplane", "queue-proxy"}
    | {"oauth-proxy", "kube-rbac-proxy", "vault-agent", "cloud-sql-proxy", "gke-gcsfuse-sidecar", "daprd"}
    | {"metrics-logger-and-collector", "otc-container", "wait"}
)


class Requirements(Slim, frozen=True):
    requests: dict[str, Quantity] = {}
    limits: dict[str, Quantity] = {}


class Port(Slim, frozen=True):
    name: str = ""
    container_port: int = 0
    host_port: int = 0


class Container(Slim, frozen=True):
    name: str = ""
    resources: Requirements = Requirements()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""

    @property
    def requests(self) -> Resources:
        """A missing request takes the limit. The API server does that for pods, but not for templates."""
        return {**self.resources.limits, **self.resources.requests}


class Expression(Slim, frozen=True):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class NodeSelectorTerm(Slim, frozen=True):
    match_expressions: tuple[Expression, ...] = ()
    match_fields: tuple[Expression, ...] = ()


class NodeSelector(Slim, frozen=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class NodeAffinity(Slim, frozen=True):
    required: NodeSelector | None = msgspec.field(default=None, name=_REQUIRED)


class PodAffinity(Slim, frozen=True):
    required: tuple[Slim, ...] = msgspec.field(default=(), name=_REQUIRED)


class Affinity(Slim, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class Toleration(Slim, frozen=True):
    key: str = ""
    operator: str = ""
    value: str = ""
    effect: str = ""


class SpreadConstraint(Slim, frozen=True):
    when_unsatisfiable: str = ""


class Named(Slim, frozen=True):
    name: str = ""


class VolumeClaim(Slim, frozen=True):
    claim_name: str = ""


class Volume(Slim, frozen=True):
    persistent_volume_claim: VolumeClaim | None = None
    ephemeral: Slim | None = None


class ResourceClaim(Slim, frozen=True):
    name: str = ""
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class PodSpec(Slim, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Requirements = Requirements()
    overhead: dict[str, Quantity] = {}
    node_name: str = ""
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    scheduling_gates: tuple[Named, ...] = ()
    scheduler_name: str = ""
    volumes: tuple[Volume, ...] = ()
    resource_claims: tuple[ResourceClaim, ...] = ()


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Shape:
    """A spec with its arithmetic done. Pods that are alike share one."""

    spec: PodSpec
    requests: Resources
    """What the scheduler reserves for the whole pod."""
    size: Resources
    """The main container's limits, else its requests."""

    @property
    def terms(self) -> tuple[NodeSelectorTerm, ...]:
        """Those of its required node affinity. A node must match one of them."""
        required = self.spec.affinity.node_affinity.required
        return required.node_selector_terms if required else ()

    def placed(
        self,
        *,
        selector: Mapping[str, str] | None = None,
        terms: tuple[NodeSelectorTerm, ...] | None = None,
        tolerations: tuple[Toleration, ...] = (),
    ) -> "Shape":
        """The same pod with more selector labels and tolerations, and with other affinity terms."""
        affinity = self.spec.affinity
        if terms is not None:
            node_affinity = NodeAffinity(NodeSelector(terms) if terms else None)
            affinity = msgspec.structs.replace(affinity, node_affinity=node_affinity)
        spec = msgspec.structs.replace(
            self.spec,
            node_selector={**self.spec.node_selector, **(selector or {})},
            affinity=affinity,
            tolerations=self.spec.tolerations + tolerations,
        )
        return replace(self, spec=spec)

    def port(self, name: str) -> int | None:
        ports = (port for container in self.spec.containers for port in container.ports)
        return next((port.container_port for port in ports if port.name == name), None)


class TemplateMetadata(Slim, frozen=True):
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}


class PodTemplate(Slim, frozen=True):
    metadata: TemplateMetadata = TemplateMetadata()
    spec: PodSpec = PodSpec()

    def __post_init__(self) -> None:
        if self.spec.containers:
            _share_parts(self.spec)

    @property
    def shape(self) -> Shape:
        return shape_of(self.spec, self.metadata.annotations.get(DEFAULT_CONTAINER, ""))


Resize = tuple[str, dict[str, Quantity], dict[str, Quantity]]
"""A container's name, what the kubelet has allocated to it, and what it really runs with."""

Part = TypeVar("Part")

_MOST_PARTS = 8192
_parts: dict[tuple[str, bytes], Any] = {}
_shapes: WeakValueDictionary[bytes, Shape] = WeakValueDictionary()
"""Each shape is kept for just as long as some pod or record has it."""
_ShapeKey = tuple[PodSpec, str, list[Resize], bool]
_encode_key = msgspec.msgpack.Encoder(enc_hook=float).encode
_decode_key = msgspec.msgpack.Decoder(_ShapeKey, dec_hook=lambda _, amount: Quantity(amount)).decode


def shape_of(
    spec: PodSpec, main: str = "", resizes: Sequence[Resize] = (), resize_infeasible: bool = False
) -> Shape:
    # Encoding is the quickest way to make a spec hashable.
    key = _encode_key((spec, main, resizes, resize_infeasible))
    digest = blake2b(key, digest_size=16).digest()
    return _shapes.get(digest) or _shapes.setdefault(digest, _shape(key))


def _shape(key: bytes) -> Shape:
    spec, main, resizes, resize_infeasible = _decode_key(key)
    _share_parts(spec)
    shape = Shape(spec, _shared("requests", _requests(spec, {})), _shared("size", _size(spec, main)))
    asked = {each.name: each.requests for each in spec.init_containers + spec.containers}
    if all(not amounts or amounts == asked.get(name) for name, *both in resizes for amounts in both):
        return shape
    # While a resize is under way the scheduler counts the largest of what is asked, granted and in force.
    granted = _requests(spec, {name: allocated or actual for name, allocated, actual in resizes})
    in_force = _requests(spec, {name: actual or allocated for name, allocated, actual in resizes})
    return replace(shape, requests=peak([granted, in_force, {} if resize_infeasible else shape.requests]))


def _share_parts(spec: PodSpec) -> None:
    """Specs that differ somewhere still mostly have the same containers, tolerations and so on."""
    for field in (
        "containers",
        "init_containers",
        "overhead",
        "node_selector",
        "affinity",
        "tolerations",
        "volumes",
    ):
        force_setattr(spec, field, _shared(field, getattr(spec, field)))


def _shared(role: str, part: Part) -> Part:
    if len(_parts) > _MOST_PARTS:
        _parts.clear()
    twin: Part = _parts.setdefault((role, _encode_key(part)), part)
    return twin


def _requests(spec: PodSpec, instead: dict[str, dict[str, Quantity]]) -> Resources:
    def asked(containers: Iterable[Container]) -> Resources:
        return total({**each.requests, **instead.get(each.name, {})} for each in containers)

    sidecars: list[Container] = []
    stages = []
    for container in spec.init_containers:
        if container.restart_policy == "Always":
            sidecars.append(container)
        else:
            stages.append(asked([*sidecars, container]))
    needed = peak([*stages, asked([*sidecars, *spec.containers])])
    return total([{**spec.resources.limits, **needed, **spec.resources.requests}, spec.overhead])


def _size(spec: PodSpec, main: str) -> Resources:
    def rank(container: Container) -> tuple[bool, bool]:
        return not (main and container.name == main), container.name in _INJECTED_SIDECARS

    own = min(spec.containers, key=rank, default=Container()).resources
    # Pod-level resources bound a container that names none of its own.
    return {**spec.resources.requests, **spec.resources.limits, **own.requests, **own.limits}
