"""The RBAC rules that dwx's own account needs, beyond reading workloads. The chart is made from these."""

from typing import NamedTuple


class Right(NamedTuple):
    group: str
    resource: str
    verbs: tuple[str, ...]


_DELETE = ("list", "delete")
_DELETE_OR_SUSPEND = (*_DELETE, "patch")

STOP_RIGHTS = (
    Right("", "pods", _DELETE),
    Right("", "services", _DELETE),
    Right("", "replicationcontrollers", _DELETE),
    Right("", "persistentvolumeclaims", ("list",)),
    Right("networking.k8s.io", "ingresses", ("list",)),
    Right("gateway.networking.k8s.io", "httproutes", ("list",)),
    Right("route.openshift.io", "routes", ("list",)),
    Right("", "events", ("create",)),
    Right("apps", "deployments", _DELETE),
    Right("apps", "replicasets", _DELETE),
    Right("apps", "statefulsets", _DELETE),
    Right("apps", "daemonsets", _DELETE),
    Right("batch", "jobs", _DELETE),
    Right("networking.istio.io", "virtualservices", _DELETE),
    Right("ray.io", "rayclusters", _DELETE_OR_SUSPEND),
    Right("ray.io", "rayjobs", _DELETE_OR_SUSPEND),
    Right("ray.io", "rayservices", _DELETE_OR_SUSPEND),
    Right("workload.codeflare.dev", "appwrappers", _DELETE_OR_SUSPEND),
    Right("kueue.x-k8s.io", "workloads", ("list", "patch")),
)
"""Only when stop is on. All are namespaced."""

SIGN_IN_RIGHTS = (
    Right("authentication.k8s.io", "tokenreviews", ("create",)),
    Right("authorization.k8s.io", "subjectaccessreviews", ("create",)),
)
"""For `--auth kubernetes` and `--auth proxy`. Both are cluster-scoped."""
