"""CustomResourceDefinitions: minimal ones without a schema, or upstream's own where they are at hand."""

import gzip

import yaml

from tests.support.tools import UPSTREAM
from tests.support.waiting import eventually

# Family: group, served versions (the first is stored), kinds.
FAMILIES = {
    "kuberay": ("ray.io", ["v1"], ["RayCluster", "RayJob", "RayService", "RayCronJob"]),
    "dask-operator": (
        "kubernetes.dask.org",
        ["v1"],
        ["DaskCluster", "DaskWorkerGroup", "DaskJob", "DaskAutoscaler"],
    ),
    "dask-gateway": ("gateway.dask.org", ["v1alpha1"], ["DaskCluster"]),
    "training-v1": (
        "kubeflow.org",
        ["v1"],
        ["PyTorchJob", "TFJob", "MPIJob", "XGBoostJob", "PaddleJob", "JAXJob"],
    ),
    # The same CRD as training-v1's MPIJob: the later one replaces the earlier.
    "mpi-operator": ("kubeflow.org", ["v1", "v2beta1"], ["MPIJob"]),
    "trainer-v2": (
        "trainer.kubeflow.org",
        ["v1alpha1"],
        ["TrainJob", "TrainingRuntime", "ClusterTrainingRuntime"],
    ),
    "jobset": ("jobset.x-k8s.io", ["v1alpha2"], ["JobSet"]),
    "lws": ("leaderworkerset.x-k8s.io", ["v1"], ["LeaderWorkerSet"]),
    "katib": ("kubeflow.org", ["v1beta1"], ["Experiment", "Trial", "Suggestion"]),
    "spark-operator": ("sparkoperator.k8s.io", ["v1beta2"], ["SparkApplication"]),
    "notebooks": ("kubeflow.org", ["v1", "v1beta1"], ["Notebook"]),
    "kserve": ("serving.kserve.io", ["v1beta1"], ["InferenceService"]),
    "appwrapper": ("workload.codeflare.dev", ["v1beta2"], ["AppWrapper"]),
    "kueue": (
        "kueue.x-k8s.io",
        ["v1beta2", "v1beta1"],
        [
            "Workload",
            "LocalQueue",
            "ClusterQueue",
            "ResourceFlavor",
            "AdmissionCheck",
            "Cohort",
            "WorkloadPriorityClass",
        ],
    ),
    "argo": ("argoproj.io", ["v1alpha1"], ["Workflow"]),
    "istio": ("networking.istio.io", ["v1", "v1beta1"], ["VirtualService", "Gateway"]),
    "gateway-api": ("gateway.networking.k8s.io", ["v1"], ["HTTPRoute", "Gateway"]),
    "openshift": ("route.openshift.io", ["v1"], ["Route"]),
}
_CLUSTER_SCOPED = {
    "ClusterTrainingRuntime",
    "ClusterQueue",
    "ResourceFlavor",
    "AdmissionCheck",
    "Cohort",
    "WorkloadPriorityClass",
}
_SCALABLE = {"DaskWorkerGroup": ".spec.worker.replicas", "LeaderWorkerSet": ".spec.replicas"}


def install_crds(kube, *families, upstream=False):
    """Install the families named, or all, and wait until they are served. Returns the CRDs.

    With `upstream`, a family gets its real CRDs if they are there. Those take seconds each, and stay:
    give them a control plane of their own.
    """
    by_name = {
        crd["metadata"]["name"]: crd
        for family in families or FAMILIES
        for crd in (upstream and upstream_crds(family)) or minimal_crds(family)
    }
    installed = kube.apply_all({**crd, "status": None} for crd in by_name.values())
    eventually(lambda: by_name.keys() - {resource.name for resource in kube.discover()}, equals=set())
    return installed


def install_metrics_crds(kube):
    """Two CRDs that stand in for metrics-server, which needs kubelets."""
    group, crds = "metrics.k8s.io", []
    for kind, plural, scope in (("PodMetrics", "pods", "Namespaced"), ("NodeMetrics", "nodes", "Cluster")):
        crd = minimal_crd(group, ["v1beta1"], kind)
        crd["metadata"]["name"] = f"{plural}.{group}"
        crd["spec"] |= {"names": {"kind": kind, "plural": plural}, "scope": scope}
        crds.append(kube.apply(crd))
    eventually(lambda: sum(each.name.endswith(group) for each in kube.discover()), equals=2)
    return crds


def remove_crds(kube, crds):
    for crd in crds:
        kube.delete(crd)
    eventually(lambda: not any(kube.refresh(crd) for crd in crds))


def minimal_crds(family):
    group, versions, kinds = FAMILIES[family]
    return [minimal_crd(group, versions, kind) for kind in kinds]


def minimal_crd(group, versions, kind):
    plural = f"{kind.lower()}s"
    subresources = {"status": {}}
    if kind in _SCALABLE:
        subresources["scale"] = {
            "specReplicasPath": _SCALABLE[kind],
            "statusReplicasPath": ".status.replicas",
        }
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    served = {"served": True, "schema": schema, "subresources": subresources}
    # A group under k8s.io is refused without this annotation.
    approval = {"api-approved.kubernetes.io": "unapproved, for tests"} if group.endswith(".k8s.io") else {}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": approval},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Cluster" if kind in _CLUSTER_SCOPED else "Namespaced",
            "versions": [{"name": name, "storage": name == versions[0], **served} for name in versions],
        },
    }


def upstream_crds(family):
    crds = []
    for path in sorted((UPSTREAM / "crds" / family).glob("*.yaml*")):
        text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        crds += filter(None, yaml.load_all(text, yaml.CSafeLoader))
    for crd in crds:
        # No conversion webhook runs here, and nothing may dial its Service.
        crd["spec"].pop("conversion", None)
    return crds
