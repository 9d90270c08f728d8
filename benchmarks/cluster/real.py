"""The generated cluster behind a real kube-apiserver."""

import base64
import contextlib
import itertools

import msgspec
import urllib3

from benchmarks.cluster.generator import Generator
from benchmarks.cluster.use import metrics_of
from tests.support.control_plane import ControlPlane
from tests.support.crds import install_crds

_ETCD_PREFIXES = {"Node": "minions", "Service": "services/specs"}
_PUTS_PER_TRANSACTION = 64


@contextlib.contextmanager
def real_cluster(pods):
    """Yields a control plane that holds the cluster, and its Generator."""
    generator = Generator(pods)
    plane = ControlPlane()
    with contextlib.ExitStack() as stack:
        stack.callback(plane.stop)
        plane.start_etcd()
        _store(plane.etcd_url, _with_metrics(generator.objects()))
        plane.start_apiserver()
        install_crds(plane.admin)
        yield plane, generator


def _with_metrics(objects):
    """They are served once `install_metrics_crds` has been called."""
    for obj in objects:
        yield from filter(None, (obj, metrics_of(obj)))


def _store(etcd_url, objects):
    """Write straight to etcd: creating the objects through the API server takes many minutes."""
    puts = (
        {"requestPut": {"key": _base64(_key(obj).encode()), "value": _base64(msgspec.json.encode(obj))}}
        for obj in objects
    )
    while batch := list(itertools.islice(puts, _PUTS_PER_TRANSACTION)):
        body = msgspec.json.encode({"success": batch})
        response = urllib3.request("POST", f"{etcd_url}/v3/kv/txn", body=body, timeout=120)
        if response.status != 200:
            raise RuntimeError(f"etcd refused the objects: {response.data.decode()}")


def _key(obj):
    group, plural = obj["apiVersion"].rpartition("/")[0], f"{obj['kind'].removesuffix('Metrics').lower()}s"
    prefix = f"{group}/{plural}" if "." in group else _ETCD_PREFIXES.get(obj["kind"], plural)
    return "/".join(
        filter(None, ["/registry", prefix, obj["metadata"].get("namespace"), obj["metadata"]["name"]])
    )


def _base64(data):
    return base64.b64encode(data).decode()
