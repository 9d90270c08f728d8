"""`make lab`: a real control plane with sample workloads, dwx and Prometheus, all on loopback.

Arguments go to `dwx serve`. No operator runs, and a stand-in for the kubelets starts the pods.
"""

import contextlib
import shutil
import signal
import sys

from tests.support.control_plane import ControlPlane
from tests.support.crds import install_crds
from tests.support.dwx import DwxServer
from tests.support.kubelet import Kubelet, node
from tests.support.manifests import pod, ray_cluster, ray_pod
from tests.support.process import free_port
from tests.support.prometheus import Prometheus
from tests.support.tools import ROOT, TOOLS


def add_samples(admin):
    admin.apply(node("cpu-1", labels={"dwx/pool": "cpu"}))
    admin.apply_all(node(f"gpu-{n}", gpus=4, labels={"dwx/pool": "gpu"}) for n in (1, 2))
    research = admin.new_namespace("research", labels={"dwx/team": "team-a"})
    add_ray_cluster(research, "trainer", "user-a", workers=3, gpus=2)
    add_ray_cluster(research, "too-large", "user-b", workers=1, gpus=8)
    analytics = admin.new_namespace("analytics", labels={"dwx/team": "team-b"})
    for index, role in enumerate(("scheduler", "worker", "worker")):
        labels = {"app": "dask", "dask.org/cluster-name": "etl", "dask.org/component": role}
        analytics.apply(pod(f"etl-{role}-{index}", labels | {"dwx/owner": "user-c"}, node=None))


def add_ray_cluster(kube, name, owner, *, workers, gpus):
    cluster = kube.apply(ray_cluster(name, workers=workers, owner=owner, gpus=gpus))
    kube.apply(ray_pod(cluster, 0, role="head", node=None))
    kube.apply_all(ray_pod(cluster, index, node=None, gpus=gpus) for index in range(workers))


def run(stack, arguments):
    print("Starting etcd, kube-apiserver, the controller manager and the scheduler...", flush=True)
    plane = stack.enter_context(ControlPlane(controllers=True, scheduler=True))
    install_crds(plane.admin)
    add_samples(plane.admin)
    stack.enter_context(Kubelet(plane.admin, all_namespaces=True))

    kubeconfig, port = plane.kubeconfig(), free_port()
    rules = [ROOT / "alerts/*.yaml"]
    prometheus = stack.enter_context(Prometheus([f"127.0.0.1:{port}"], rule_files=rules, interval="5s"))
    flags = ["--kubeconfig", kubeconfig, "--external-url", f"http://127.0.0.1:{port}"]
    dwx = stack.enter_context(DwxServer(*flags, "--prometheus", prometheus.url, *arguments, port=port))
    path = "" if shutil.which("kubectl") else f' PATH="{TOOLS / "bin"}:$PATH"'
    print(
        f"dwx         {dwx.url}\n"
        f"Prometheus  {prometheus.url}\n"
        f"Kubernetes  export KUBECONFIG={kubeconfig}{path}\n"
        f"dwx's log   {dwx.process.log_path}\n"
        "Enter restarts dwx and reloads the rules. Ctrl-C stops everything.",
        flush=True,
    )
    for _ in sys.stdin:
        prometheus.process.popen.send_signal(signal.SIGHUP)
        dwx.process.stop()
        try:
            dwx.start()
            print("Restarted.", flush=True)
        except RuntimeError:
            print(f"{dwx.log[-2000:]}\ndwx did not start. Press Enter to try again.", flush=True)
    signal.pause()


def main():
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        try:
            run(stack, sys.argv[1:])
        finally:
            # A second Ctrl-C must not leave half of it running.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
    print("Stopped.")


if __name__ == "__main__":
    main()
