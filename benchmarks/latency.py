"""How long requests take while something else goes on."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

# What is asked for, and the pause between two requests.
CLIENTS = {
    "scrapes": ("/metrics", 1.0),
    "pages": ("/", 0.25),
    "probes": ("/healthz", 0.1),
}


def p99_during(dwx, work):
    """For each sort of request, the 99th percentile of its seconds while `work` runs."""
    done = threading.Event()

    def keep_asking(path, pause):
        seconds = []
        while not (seconds and done.wait(pause)):
            started = time.perf_counter()
            response = dwx.get(path, headers={"Accept-Encoding": "gzip"}, decode_content=False)
            seconds.append(time.perf_counter() - started)
            if response.status != 200:
                raise RuntimeError(f"{path} answered {response.status}.")
        return sorted(seconds)[math.ceil(0.99 * len(seconds)) - 1]

    with ThreadPoolExecutor() as pool:
        clients = {name: pool.submit(keep_asking, *client) for name, client in CLIENTS.items()}
        try:
            work()
        finally:
            done.set()
    return {name: client.result() for name, client in clients.items()}
