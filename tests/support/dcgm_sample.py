"""A stand-in for the DCGM exporter, which needs GPUs: its documented series for some pods."""

import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.process import Running

GPU = "nvidia.com/gpu"
GPU_MEMORY_MIB = 80 * 1024


def exposition(manifests, load):
    """`load(pod)` is the share of its GPUs' time, and of their memory, that a pod uses."""
    nodes = (each for each in manifests if each["kind"] == "Node")
    free = {node["metadata"]["name"]: int(node["status"]["capacity"].get(GPU, 0)) for node in nodes}
    devices = []
    for pod in (each for each in manifests if each["kind"] == "Pod" and each["spec"].get("nodeName") in free):
        held = int(pod["spec"]["containers"][0].get("resources", {}).get("limits", {}).get(GPU, 0))
        holder = ',namespace="{namespace}",pod="{name}"'.format_map(pod["metadata"])
        devices += [(pod["spec"]["nodeName"], holder, load(pod))] * held
        free[pod["spec"]["nodeName"]] -= held
    devices += [(node, "", 0) for node, count in free.items() for _ in range(count)]
    lines, numbers = [], Counter()
    for node, holder, used in devices:
        numbers[node] += 1
        labels = f'{{UUID="GPU-{node}-{numbers[node]}",Hostname="{node}"{holder}}}'
        lines += [
            f"DCGM_FI_DEV_GPU_UTIL{labels} {round(100 * used)}\n",
            f"DCGM_FI_DEV_FB_USED{labels} {round(GPU_MEMORY_MIB * used)}\n",
            f"DCGM_FI_DEV_FB_FREE{labels} {round(GPU_MEMORY_MIB * (1 - used))}\n",
        ]
    return "".join(lines)


class FixedMetrics(Running):
    """Answers every scrape with the same text."""

    def __init__(self, text):
        body = text.encode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)

    def target(self, cluster, job="dcgm"):
        return f"127.0.0.1:{self._server.server_port}", {"job": job, "cluster": cluster}

    def start(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
