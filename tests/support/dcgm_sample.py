"""A stand-in for the DCGM exporter, which needs GPUs: its documented series for some pods."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.process import Running

GPU_MEMORY_MIB = 80 * 1024


def exposition(manifests, load):
    """`load(pod)` is the share of its GPUs' time, and of their memory, that a pod uses."""
    lines = []
    for pod in (each for each in manifests if each["kind"] == "Pod" and each["spec"].get("nodeName")):
        namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
        limits = pod["spec"]["containers"][0].get("resources", {}).get("limits", {})
        for index in range(int(limits.get("nvidia.com/gpu", 0))):
            where = f'Hostname="{pod["spec"]["nodeName"]}",namespace="{namespace}",pod="{name}"'
            labels = f'{{UUID="GPU-{name}-{index}",{where}}}'
            used = load(pod)
            lines += [
                f"DCGM_FI_DEV_GPU_UTIL{labels} {round(100 * used)}\n",
                f"DCGM_FI_DEV_FB_USED{labels} {round(GPU_MEMORY_MIB * used)}\n",
                f"DCGM_FI_DEV_FB_FREE{labels} {round(GPU_MEMORY_MIB * (1 - used))}\n",
            ]
    return "".join(lines)


class Dcgm(Running):
    def __init__(self, manifests, load):
        body = exposition(manifests, load).encode()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.send_header("Content-Type", "text/plain; version=0.0.4")
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)

    def target(self, cluster):
        return f"127.0.0.1:{self._server.server_port}", {"job": "dcgm", "cluster": cluster}

    def start(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
