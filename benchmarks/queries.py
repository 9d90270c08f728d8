"""Every dashboard query and every rule, timed on a real Prometheus that scrapes the largest cluster."""

import sys
import time

from benchmarks.cluster.replay import replayed_cluster
from benchmarks.meter import PATIENCE, cpu_seconds, synced_dwx
from benchmarks.report import Row
from tests.dashboards.queries import DASHBOARDS, interpolate
from tests.support.control_plane import ControlPlane
from tests.support.crds import install_crds
from tests.support.prometheus import Prometheus
from tests.support.setups import RULE_FILES
from tests.support.waiting import eventually

STEPS = 240
"""As for an hour at 15 s. They are packed into the short history that there is time to collect."""


def measure(size, options):
    with ControlPlane() as plane, replayed_cluster(plane, size.ceiling_pods) as (replay, kubeconfig):
        install_crds(plane.admin)
        with (
            synced_dwx(kubeconfig, replay.totals()) as (dwx, _),
            Prometheus([dwx.address], rule_files=RULE_FILES, interval=f"{size.seconds}s") as prometheus,
        ):
            workloads = replay.totals()["dwx_workload_info"]
            eventually(
                lambda: prometheus.query("count(dwx_workload_info)").value(),
                equals=workloads,
                timeout=PATIENCE,
            )
            time.sleep(size.seconds)
            start = time.time()
            time.sleep(2 * size.seconds)
            span = start, time.time()
            yield _rules(prometheus, workloads)
            # From here on, Prometheus does nothing but answer.
            prometheus.restart_as_archive()
            chosen = _one_workload(prometheus, span[1])
            for dashboard in DASHBOARDS.values():
                yield _dashboard(prometheus, dashboard, chosen, span, options.verbose)


def _rules(prometheus, workloads):
    rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
    slowest = max(rules, key=lambda rule: rule["evaluationTime"])
    detail = f"{len(rules)} rules; the slowest is {slowest['name']}, {slowest['evaluationTime']:.2f} s"
    figure = f"{sum(rule['evaluationTime'] for rule in rules):.2f} s"
    return Row(f"One round of all rules at {workloads:,} workloads", figure, detail)


def _one_workload(prometheus, moment):
    (pod,) = prometheus.query('topk(1, dwx_workload_pod_info{kind="RayCluster"})', time=moment)
    return pod.labels


def _dashboard(prometheus, dashboard, labels, span, verbose):
    # A variable that takes several values stays on All. One that takes a single value must name something.
    single = [each["name"] for each in dashboard["templating"]["list"] if not each.get("multi")]
    chosen = {name: labels[name] for name in single if name in labels}
    seconds = []
    for panel in _panels(dashboard):
        for target in panel.get("targets", ()):
            expression = interpolate(target["expr"], dashboard, chosen)
            before = cpu_seconds(prometheus.process.pid)
            if target.get("instant"):
                prometheus.api("query", query=expression, time=span[1])
            else:
                prometheus.query_range(
                    expression, start=span[0], end=span[1], step=round((span[1] - span[0]) / STEPS, 3)
                )
            seconds.append((cpu_seconds(prometheus.process.pid) - before, panel["title"]))
            if verbose:
                print(
                    f"{seconds[-1][0]:6.2f} s  {dashboard['uid']}  {panel['title']}: {expression}",
                    file=sys.stderr,
                )
    slowest, title = max(seconds)
    detail = f'{len(seconds)} queries; the slowest is in "{title}", {slowest:.2f} s'
    return Row(
        f"Prometheus's CPU for the {dashboard['title']} dashboard",
        f"{sum(s for s, _ in seconds):.2f} s",
        detail,
    )


def _panels(parent):
    for panel in parent.get("panels", ()):
        yield panel
        yield from _panels(panel)
