"""What Kubernetes makes of a login."""

from dwx.kube.client import Client

_TIMEOUT = 10.0


def who_am_i(client: Client) -> str:
    """Raises KubeError with status 404 before Kubernetes 1.28."""
    review = client.send("POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", {}, timeout=_TIMEOUT)
    return str(review.get("status", {}).get("userInfo", {}).get("username", ""))


def may(client: Client, verb: str, group: str, resource: str, namespace: str = "") -> bool:
    """With no namespace: in all of them."""
    attributes = {"verb": verb, "group": group, "resource": resource, "namespace": namespace}
    path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
    review = client.send("POST", path, {"spec": {"resourceAttributes": attributes}}, timeout=_TIMEOUT)
    return bool(review.get("status", {}).get("allowed"))
