"""Kubernetes objects as bulky as real ones: defaults, status and managedFields included."""

import json
import uuid
from typing import NamedTuple

import msgspec

CREATED = "2026-01-05T09:00:00Z"
_SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789"
_TOKEN_SOURCES = [
    {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
    {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
    {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
]
_DEFAULT_TOLERATIONS = [
    {
        "key": f"node.kubernetes.io/{key}",
        "operator": "Exists",
        "effect": "NoExecute",
        "tolerationSeconds": 300,
    }
    for key in ("not-ready", "unreachable")
]
_POD_CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
_SETTINGS = [
    f"{part}_{key}"
    for part in ("DATA", "MODEL", "CACHE", "LOG", "RUN", "STORE", "TRACE")
    for key in ("DIR", "NAME", "ID", "MODE", "LIMIT")
]
_PROBE = {
    "exec": {"command": ["/bin/check"]},
    "timeoutSeconds": 2,
    "periodSeconds": 5,
    "successThreshold": 1,
    "failureThreshold": 10,
}


class Shape(NamedTuple):
    millicores: int
    mebibytes: int
    gpus: int = 0

    def quantities(self):
        gpus = {"nvidia.com/gpu": str(self.gpus)} if self.gpus else {}
        return {"cpu": f"{self.millicores}m", "memory": f"{self.mebibytes}Mi", **gpus}


SIDECAR = Shape(100, 128)


def suffix(random, length=5):
    return "".join(random.choices(_SUFFIX_LETTERS, k=length))


def digest(random):
    return f"{random.getrandbits(256):064x}"


def new_object(random, api_version, kind, namespace, name, *, labels=None, owner=None, **body):
    metadata = {
        "name": name,
        "uid": str(uuid.UUID(int=random.getrandbits(128), version=4)),
        "creationTimestamp": f"2026-01-05T08:{random.randrange(60):02}:{random.randrange(60):02}Z",
        "labels": labels or {},
    }
    if namespace:
        metadata["namespace"] = namespace
    if owner:
        reference = {key: owner["metadata"][key] for key in ("name", "uid")}
        reference |= {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True}
        metadata["ownerReferences"] = [reference]
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


def managed_fields(obj, manager):
    """The two entries that an object's creator and the writer of its status leave behind."""
    created = {"metadata": {"labels": obj["metadata"]["labels"]}, "spec": obj.get("spec", {})}
    entry = {
        "operation": "Update",
        "apiVersion": obj["apiVersion"],
        "time": CREATED,
        "fieldsType": "FieldsV1",
    }
    status = {"manager": "status-writer", "subresource": "status"}
    entries = [
        entry | {"manager": manager, "fieldsV1": _field_set(created)},
        entry | status | {"fieldsV1": _field_set({"status": obj.get("status", {})})},
    ]
    return msgspec.Raw(msgspec.json.encode(entries))


def _field_set(value):
    if isinstance(value, dict):
        return {f"f:{key}": {} if key in _ATOMIC else _field_set(item) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        key = next((key for key in ("name", "type", "containerPort") if key in value[0]), None)
        if key:
            return {f"k:{json.dumps({key: item[key]})}": {".": {}} | _field_set(item) for item in value}
    return {}


_ATOMIC = {"containerStatuses", "projected", "images", "workerGroupSpecs", "valueFrom"}


def _container(random, name, shape, settings):
    return {
        "name": name,
        "image": f"example.test/{name}/{suffix(random)}:{random.randrange(9)}.{random.randrange(40)}",
        "args": [f"--{suffix(random, 8)}={random.randrange(10_000)}" for _ in range(random.randint(1, 4))],
        "ports": [{"name": "metrics", "containerPort": random.randrange(8000, 9000), "protocol": "TCP"}],
        "env": [{"name": key, "value": suffix(random, 16)} for key in random.sample(_SETTINGS, settings)],
        "resources": {"limits": shape.quantities(), "requests": shape.quantities()},
        "volumeMounts": [{"name": "scratch", "mountPath": "/scratch"}],
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "imagePullPolicy": "IfNotPresent",
    }


class PodTemplate:
    """What the pods of one group share. Each pod adds names, ids and addresses of its own."""

    def __init__(self, random, shape, *, main="main", sidecar=False, **placement):
        self.random = random
        self.shapes = [shape, SIDECAR] if sidecar else [shape]
        containers = [_container(random, main, shape, random.randint(14, 32)) | {"readinessProbe": _PROBE}]
        if sidecar:
            containers.append(_container(random, "log-shipper", SIDECAR, 2))
        self.spec = {"containers": containers, "volumes": [{"name": "scratch", "emptyDir": {}}], **placement}
        self._image_ids = [f"{container['image']}@sha256:{digest(random)}" for container in containers]
        self._managed_fields = None

    def pod(self, namespace, name, labels, owner, node):
        """A running pod on `node`, or an unschedulable one if that is None."""
        spec = self._admitted_spec() | ({"nodeName": node} if node else {})
        status = self._running_status(spec) if node else _UNSCHEDULABLE
        pod = new_object(
            self.random, "v1", "Pod", namespace, name, labels=labels, owner=owner, spec=spec, status=status
        )
        self._managed_fields = self._managed_fields or managed_fields(pod, "controller")
        pod["metadata"]["managedFields"] = self._managed_fields
        pod["metadata"]["annotations"] = {
            "cni.example.test/container-id": digest(self.random),
            "kubectl.kubernetes.io/default-container": spec["containers"][0]["name"],
        }
        return pod

    def _admitted_spec(self):
        token = f"kube-api-access-{suffix(self.random)}"
        mount = {
            "name": token,
            "readOnly": True,
            "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount",
        }
        return self.spec | {
            "containers": [
                c | {"volumeMounts": [*c["volumeMounts"], mount]} for c in self.spec["containers"]
            ],
            "volumes": [*self.spec["volumes"], {"name": token, "projected": {"sources": _TOKEN_SOURCES}}],
            "tolerations": [*self.spec.get("tolerations", []), *_DEFAULT_TOLERATIONS],
            "restartPolicy": "Always",
            "terminationGracePeriodSeconds": 30,
            "dnsPolicy": "ClusterFirst",
            "serviceAccountName": "default",
            "serviceAccount": "default",
            "securityContext": {},
            "schedulerName": "default-scheduler",
            "priority": 0,
            "enableServiceLinks": True,
            "preemptionPolicy": "PreemptLowerPriority",
        }

    def _running_status(self, spec):
        address = (
            f"127.{self.random.randrange(1, 90)}.{self.random.randrange(256)}.{self.random.randrange(256)}"
        )
        since = f"2026-01-05T09:{self.random.randrange(60):02}:{self.random.randrange(60):02}Z"
        return {
            "phase": "Running",
            "conditions": [
                {"type": name, "status": "True", "lastProbeTime": None, "lastTransitionTime": since}
                for name in _POD_CONDITIONS
            ],
            "hostIP": "127.0.0.1",
            "hostIPs": [{"ip": "127.0.0.1"}],
            "podIP": address,
            "podIPs": [{"ip": address}],
            "startTime": since,
            "qosClass": "Guaranteed",
            "containerStatuses": [
                {
                    "name": container["name"],
                    "state": {"running": {"startedAt": since}},
                    "lastState": {},
                    "ready": True,
                    "restartCount": 0,
                    "image": container["image"],
                    "imageID": image_id,
                    "containerID": f"containerd://{digest(self.random)}",
                    "started": True,
                    "allocatedResources": container["resources"]["requests"],
                    "resources": container["resources"],
                    "volumeMounts": container["volumeMounts"],
                }
                for container, image_id in zip(spec["containers"], self._image_ids, strict=True)
            ],
        }


_UNSCHEDULABLE = {
    "phase": "Pending",
    "qosClass": "Guaranteed",
    "conditions": [
        {
            "type": "PodScheduled",
            "status": "False",
            "reason": "Unschedulable",
            "message": "no nodes are available: preemption is not helpful for scheduling.",
            "lastTransitionTime": CREATED,
        }
    ],
}
GPU_TAINT = {"key": "nvidia.com/gpu", "effect": "NoSchedule"}


def warning(random, pod):
    about = {key: pod["metadata"][key] for key in ("namespace", "name", "uid")}
    body = {
        "involvedObject": about | {"apiVersion": "v1", "kind": "Pod"},
        "type": "Warning",
        "reason": "Unhealthy",
        "message": "Readiness probe failed: command timed out after 2s",
        "count": 1,
        "lastTimestamp": pod["status"]["startTime"],
    }
    return new_object(
        random, "v1", "Event", about["namespace"], f"{about['name']}.{digest(random)[:16]}", **body
    )


def node(random, name, *, gpus):
    capacity = {"cpu": "96", "memory": "768Gi", "pods": "110", "ephemeral-storage": "900Gi"}
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/os": "linux",
        "node.kubernetes.io/instance-type": "gpu-large" if gpus else "cpu-large",
        "topology.kubernetes.io/region": "region-a",
        "topology.kubernetes.io/zone": f"zone-{random.choice('abc')}",
    }
    if gpus:
        capacity["nvidia.com/gpu"] = str(gpus)
        labels["nvidia.com/gpu.product"] = random.choice(["NVIDIA-A100-SXM4-80GB", "NVIDIA-H100-80GB-HBM3"])
    conditions = {"MemoryPressure": "False", "DiskPressure": "False", "PIDPressure": "False", "Ready": "True"}
    status = {
        "capacity": capacity,
        "allocatable": capacity,
        "conditions": [
            {"type": kind, "status": holds, "lastHeartbeatTime": CREATED, "lastTransitionTime": CREATED}
            for kind, holds in conditions.items()
        ],
        "images": [
            {"names": [f"example.test/{suffix(random)}@sha256:{digest(random)}"], "sizeBytes": 10**9}
            for _ in range(30)
        ],
    }
    spec = {"taints": [GPU_TAINT]} if gpus else {}
    return new_object(random, "v1", "Node", None, name, labels=labels, spec=spec, status=status)
