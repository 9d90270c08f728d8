"""A small Kubernetes client that shares no code with dwx. Objects are plain dicts."""

import copy
import json
import secrets
from typing import NamedTuple
from urllib.parse import urlencode

import urllib3
import yaml

from tests.support.waiting import eventually

_DISCOVERY = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
_RBAC = "rbac.authorization.k8s.io"
_ACCESS_REVIEWS = "/apis/authorization.k8s.io/v1/subjectaccessreviews"


class ApiError(AssertionError):
    """An AssertionError, so that `eventually` tries again."""

    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status


class Resource(NamedTuple):
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool

    @property
    def name(self):
        group = self.api_version.rpartition("/")[0]
        return f"{self.plural}.{group}" if group else self.plural

    def path(self, namespace=None, name=None):
        root = "/apis" if "/" in self.api_version else "/api"
        scope = f"/namespaces/{namespace}" if self.namespaced and namespace else ""
        return f"{root}/{self.api_version}{scope}/{self.plural}" + (f"/{name}" if name else "")


class Kube:
    """Resources are named as in `pods`, `deployments` or `rayclusters.ray.io`."""

    def __init__(self, url, ca_file, token, namespace="default"):
        self.url = url
        self.namespace = namespace
        headers = {"Authorization": f"Bearer {token}"}
        self.pool = urllib3.PoolManager(ca_certs=str(ca_file), headers=headers, maxsize=8, timeout=120)
        self._resources = []
        self._applied = []

    def in_namespace(self, namespace):
        """The same client with another default namespace. Both share one `clean_up`."""
        other = copy.copy(self)
        other.namespace = namespace
        return other

    def new_namespace(self, name=None, **metadata):
        """Create a namespace, and return a client for it."""
        name = name or f"test-{secrets.token_hex(4)}"
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}})
        return self.in_namespace(name)

    def apply(self, manifest):
        """Create or update one object (a dict or YAML), with its status if it has one."""
        obj = yaml.safe_load(manifest) if isinstance(manifest, str) else manifest
        status = obj.get("status")
        stored = self.request(
            "PATCH", self._path(obj), obj, "apply-patch+yaml", fieldManager="tests", force="true"
        )
        self._applied.append(stored)
        return self.patch_status(stored, status) if status else stored

    def create(self, obj):
        """Like `kubectl create`: it takes generateName, and drops fields that the schema lacks."""
        path = self._resource_of(obj).path(obj["metadata"].get("namespace") or self.namespace)
        self._applied.append(stored := self.request("POST", path, obj))
        return stored

    def apply_all(self, manifests):
        """Apply a list of objects, or YAML with several documents."""
        objects = yaml.safe_load_all(manifests) if isinstance(manifests, str) else manifests
        return [self.apply(obj) for obj in objects if obj]

    def get(self, resource, name):
        """The object, or None."""
        return self._unless_missing("GET", self.resource(resource).path(self.namespace, name))

    def refresh(self, obj):
        """The object as it is now, or None."""
        return self._unless_missing("GET", self._path(obj))

    def list(self, resource, *, labels="", all_namespaces=False):
        found = self.resource(resource)
        path = found.path(None if all_namespaces else self.namespace)
        items = self.request("GET", path, labelSelector=labels)["items"]
        return [{"apiVersion": found.api_version, "kind": found.kind, **item} for item in items]

    def patch(self, obj, changes):
        """A JSON merge patch: lists are replaced, and None removes a key."""
        return self.request("PATCH", self._path(obj), changes, "merge-patch+json")

    def patch_status(self, obj, status):
        path = self._path(obj) + ("/status" if self._resource_of(obj).has_status else "")
        return self.request("PATCH", path, {"status": status}, "merge-patch+json")

    def delete(self, obj, *, graceful=False):
        """Delete at once. With `graceful`, a pod on a node stays Terminating until a kubelet ends it."""
        options = {"propagationPolicy": "Background"} | ({} if graceful else {"gracePeriodSeconds": 0})
        return self._unless_missing("DELETE", self._path(obj), options)

    def service_account_token(self, name):
        """A new token of a ServiceAccount, which is created if need be."""
        account = self.get("serviceaccounts", name) or self.apply(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
        )
        return self.request("POST", f"{self._path(account)}/token", {"spec": {}})["status"]["token"]

    def grant(self, user, verbs, resources, *, cluster_wide=False):
        """Give rights in this namespace, or everywhere. Delete the returned binding to take them away.

        `resources` are like `pods` or `rayclusters.ray.io`; `*.*` is everything.
        A ServiceAccount's user is `system:serviceaccount:NAMESPACE:NAME`.
        """
        kind = "ClusterRole" if cluster_wide else "Role"
        name = f"grant-{secrets.token_hex(4)}"
        common = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": name}}
        rules = [
            {"apiGroups": [group], "resources": [plural], "verbs": verbs}
            for plural, _, group in (resource.partition(".") for resource in resources)
        ]
        # RBAC learns of a binding a moment after it is stored. A right that only this one gives tells when.
        witness = {"apiGroups": ["example.test"], "resources": [name], "verbs": ["witness"]}
        self.apply(common | {"kind": kind, "rules": [*rules, witness]})
        role = {"apiGroup": _RBAC, "kind": kind, "name": name}
        subject = {"apiGroup": _RBAC, "kind": "User", "name": user}
        binding = self.apply(common | {"kind": f"{kind}Binding", "roleRef": role, "subjects": [subject]})
        asked = {"namespace": self.namespace, "group": "example.test", "resource": name, "verb": "witness"}
        review = {"spec": {"user": user, "resourceAttributes": asked}}
        eventually(lambda: self.request("POST", _ACCESS_REVIEWS, review)["status"]["allowed"])
        return binding

    def clean_up(self):
        """Delete all that this client applied, newest first, whatever its finalizers."""
        objects = {obj["metadata"]["uid"]: obj for obj in self._applied}
        self._applied.clear()
        for obj in reversed(objects.values()):
            if obj["kind"] == "Namespace":
                pods = self.resource("pods").path(obj["metadata"]["name"])
                self.request("DELETE", pods, {"gracePeriodSeconds": 0})
            left = self.delete(obj)
            if left and left["metadata"].get("finalizers") and obj["kind"] != "CustomResourceDefinition":
                release = {"metadata": {"finalizers": None}}
                self._unless_missing("PATCH", self._path(obj), release, "merge-patch+json")

    def request(self, method, path, body=None, content_type="json", *, accept="application/json", **query):
        response = self.pool.request(
            method,
            f"{self.url}{path}?{urlencode(query)}",
            body=None if body is None else json.dumps(body, default=_timestamp),
            headers={**self.pool.headers, "Content-Type": f"application/{content_type}", "Accept": accept},
        )
        if response.status >= 400:
            raise ApiError(response.status, f"{method} {path}: {response.data.decode()[:2000]}")
        return response.json()

    def resource(self, name):
        return self._find(name, lambda resource: name in (resource.name, resource.plural))

    def discover(self):
        """Read afresh which resources are served. Core and preferred versions come first."""
        self._resources[:] = [
            Resource(
                f"{group['metadata'].get('name', '')}/{version['version']}".lstrip("/"),
                entry["responseKind"]["kind"],
                entry["resource"],
                entry["scope"] == "Namespaced",
                any(sub["subresource"] == "status" for sub in entry.get("subresources", [])),
            )
            for root in ("/api", "/apis")
            for group in self.request("GET", root, accept=_DISCOVERY)["items"]
            for version in group.get("versions", [])
            for entry in version.get("resources", [])
        ]
        return self._resources

    def _resource_of(self, obj):
        wanted = obj["apiVersion"], obj["kind"]
        return self._find(" ".join(wanted), lambda resource: (resource.api_version, resource.kind) == wanted)

    def _find(self, description, matches):
        found = next(filter(matches, self._resources), None) or next(filter(matches, self.discover()), None)
        if found is None:
            raise ApiError(404, f"{description} is not served. Is its CRD installed?")
        return found

    def _path(self, obj):
        metadata = obj["metadata"]
        return self._resource_of(obj).path(metadata.get("namespace") or self.namespace, metadata["name"])

    def _unless_missing(self, *request):
        try:
            return self.request(*request)
        except ApiError as error:
            if error.status != 404:
                raise
            return None


def _timestamp(moment):
    """YAML reads an unquoted timestamp as a datetime."""
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def owned_by(owner):
    """The ownerReferences of an object that `owner`, as the API server returned it, controls."""
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    return [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **identity}]
