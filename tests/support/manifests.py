"""Small manifests that many tests need."""

from tests.support.kube import owned_by
from tests.support.kubelet import running_status


def pod_spec(*, cpu="1", memory="2Gi", gpus=0, **fields):
    limits = {"cpu": cpu, "memory": memory} | ({"nvidia.com/gpu": str(gpus)} if gpus else {})
    return {
        "containers": [{"name": "main", "image": "example.test/app", "resources": {"limits": limits}}],
        **fields,
    }


def pod(name, labels=None, *, owner=None, node="node-a", annotations=None, **spec):
    """A pod that runs on `node`. With node=None it is left to the scheduler. `spec` goes to pod_spec."""
    metadata = {"name": name, "labels": labels or {}, "annotations": annotations or {}}
    if owner:
        metadata["ownerReferences"] = owned_by(owner)
    manifest = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(**spec)}
    if node:
        manifest["spec"]["nodeName"] = node
        manifest["status"] = running_status(manifest)
    return manifest


def ray_cluster(name, *, workers=2, owner="user-a", **spec):
    group = {"groupName": "workers", "replicas": workers, "minReplicas": 0, "maxReplicas": 100}
    template = {"rayStartParams": {}, "template": {"spec": pod_spec(**spec)}}
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": name, "labels": {"dwx/owner": owner}},
        "spec": {"headGroupSpec": template, "workerGroupSpecs": [group | template]},
    }


def ray_pod(cluster, suffix, *, role="worker", **options):
    """A pod as KubeRay makes it for `cluster`, a RayCluster as the API server returned it."""
    name = cluster["metadata"]["name"]
    group = "headgroup" if role == "head" else "workers"
    labels = {"ray.io/cluster": name, "ray.io/node-type": role, "ray.io/group": group}
    return pod(f"{name}-{role}-{suffix}", labels, owner=cluster, **options)


def run_ray_cluster(kube, name, *, workers=2, owner="user-a", **spec):
    """Apply a RayCluster with a running head and workers, and return it."""
    cluster = kube.apply(ray_cluster(name, workers=workers, owner=owner, **spec))
    kube.apply(ray_pod(cluster, 0, role="head", **spec))
    kube.apply_all(ray_pod(cluster, index, **spec) for index in range(workers))
    return cluster
