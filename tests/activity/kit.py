"""Workloads to judge, and a scriptable HTTP server on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from dwx.model.json import time_json
from tests.support.process import Running
from tests.unit.kit import NAMESPACE, a_pod

LOOPBACK = "127.0.0.1"
_ROLES = {
    "ray": lambda name, head: {"ray.io/cluster": name, "ray.io/node-type": "head" if head else "worker"},
    "dask": lambda name, head: {
        "app": "dask",
        "dask.org/cluster-name": name,
        "dask.org/component": "scheduler" if head else "worker",
    },
}


def member(pod, type_="ray", *, workload="w", head=False, limits=None, port=None, ip=LOOPBACK, **fields):
    """A running pod of a Ray or Dask cluster. `port` is its dashboard's."""
    container = {
        "name": "main",
        "resources": {"limits": {"cpu": "1", "memory": "2Gi", **(limits or {})}},
        "ports": [{"name": "dashboard", "containerPort": port}] if port else [],
    }
    labels = _ROLES[type_](workload, head) | fields.pop("labels", {})
    body = a_pod(pod, labels, spec={"containers": [container]}, **fields)
    body["status"]["podIP"] = ip
    return body


def pod_metrics(pod, *cores, memory="1Gi", namespace=NAMESPACE, at=None):
    """As metrics-server writes it, with a container for each figure in `cores`."""
    return {
        "apiVersion": "metrics.k8s.io/v1beta1",
        "kind": "PodMetrics",
        "metadata": {"name": pod, "namespace": namespace},
        "timestamp": time_json(at or time.time()),
        "window": "15s",
        "containers": [
            {"name": f"c{n}", "usage": {"cpu": cpu, "memory": memory}} for n, cpu in enumerate(cores)
        ],
    }


def node_metrics(node, cpu, memory):
    return {
        "apiVersion": "metrics.k8s.io/v1beta1",
        "kind": "NodeMetrics",
        "metadata": {"name": node},
        "timestamp": time_json(time.time()),
        "window": "15s",
        "usage": {"cpu": cpu, "memory": memory},
    }


def measure(cluster):
    """Polls once, and gives the activity of the only workload."""
    cluster.measure()
    [workload] = cluster.snapshot.workloads.values()
    return cluster.snapshot.activity.of(workload)


def signs(activity):
    return {each.signal: each.sign for each in activity.evidence}


class StandIn(Running):
    """`pages` maps a path to a status, a body (bytes, or data for JSON) or a function of the handler."""

    def __init__(self, pages):
        self.pages, self.requests = pages, []
        stand_in = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                stand_in.requests.append(self)
                page = stand_in.pages.get(urlsplit(self.path).path, 404)
                if callable(page):
                    page(self)
                else:
                    self.answer(page)

            def answer(self, page, status=200, **headers):
                status, page = (page, b"") if isinstance(page, int) else (status, page)
                body = page if isinstance(page, bytes) else json.dumps(page).encode()
                self.send_response(status)
                for name, value in {
                    "Content-Length": len(body),
                    "Content-Type": "text/plain",
                    **headers,
                }.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self._server.handle_error = lambda *_: None  # Clients here are meant to hang up early.
        self.port = self._server.server_port
        self.address = f"{LOOPBACK}:{self.port}"
        self.url = f"http://{self.address}"

    def start(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
