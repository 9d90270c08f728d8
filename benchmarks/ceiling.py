"""Measures on the replaying server, up to Kubernetes' ceiling."""

import re
import statistics
import time
from typing import NamedTuple

from benchmarks import baselines
from benchmarks.cluster.replay import replayed_cluster
from benchmarks.latency import p99_during
from benchmarks.meter import (
    PATIENCE,
    check_totals,
    cpu_seconds,
    mebibytes,
    median_cost,
    start_up_cost,
    synced_dwx,
    total,
    wait_until_idle,
)
from benchmarks.report import Row, at_least, at_most, ratio
from tests.support.control_plane import ControlPlane
from tests.support.crds import install_crds
from tests.support.waiting import eventually

TRICKLE, STREAM, FLOOD = 10, 100, 1000
"""Events a second."""


class UnitCosts(NamedTuple):
    sync_cpu: float
    memory: float
    event_in_trickle: float
    event_in_burst: float


def measure(size, options):
    with ControlPlane() as plane:
        install_crds(plane.admin)
        start_up = median_cost(start_up_cost(plane) for _ in range(size.repeats))
        with replayed_cluster(plane, size.ceiling_pods // 10) as (replay, kubeconfig):
            with synced_dwx(kubeconfig, replay.totals()) as (dwx, cost):
                tenth = _unit_costs(dwx, replay, cost - start_up, size.ceiling_pods // 10, size)
            replay.reset()
            with synced_dwx(kubeconfig, replay.totals()) as (dwx, _):
                yield from _after_churn(dwx, replay, size)
        with replayed_cluster(plane, size.ceiling_pods) as (replay, kubeconfig):
            yield from _at_the_ceiling(replay, kubeconfig, start_up, tenth, size)


def _at_the_ceiling(replay, kubeconfig, start_up, tenth, size):
    with synced_dwx(kubeconfig, replay.totals()) as (dwx, cost):
        calm = cost.cpu, _cpu_of_a_stream(dwx, replay, size)
        full = _unit_costs(dwx, replay, cost - start_up, size.ceiling_pods, size)
        yield from _growth(tenth, full, size)
        yield _events(full, kubeconfig, size)
        yield from _scrapes(dwx, replay, size)
        yield from _latencies(dwx, replay, size)
        detail = f"{cost.memory:.0f} MiB after the first sync, which took {cost.cpu:.1f} s of CPU"
        peak = mebibytes(dwx.pid, "VmHWM")
        yield at_most(
            f"Peak memory at {size.ceiling_pods:,} pods, through a relist", peak, 500, detail, "MiB"
        )
    yield from _unschedulable(replay, kubeconfig, calm, size)


def _unit_costs(dwx, replay, sync, pods, size):
    wait_until_idle(dwx.pid, size.settle)
    count = TRICKLE * size.seconds
    trickle = dwx.cpu_of(lambda: replay.change_pods(count, TRICKLE), size.settle) / count
    burst = dwx.cpu_of(lambda: replay.change_pods(size.burst), size.settle) / size.burst
    # dwx must have followed: it sees as many workers unready as the events have left so.
    eventually(lambda: total(dwx.scrape(), "dwx_workload_workers_ready"), equals=replay.ready_workers())
    return UnitCosts(sync.cpu / pods, sync.memory * 1024 / pods, trickle, burst)


def _growth(tenth, full, size):
    units = [
        ("sync CPU for each pod", 1e6, "µs"),
        ("added memory for each pod", 1, "KiB"),
        (f"CPU for one event, at {TRICKLE} a second", 1e3, "ms"),
        ("CPU for one event, in a burst", 1e6, "µs"),
    ]
    what = f"From {size.ceiling_pods // 10:,} to {size.ceiling_pods:,} pods"
    for (name, scale, unit), before, after in zip(units, tenth, full, strict=True):
        detail = f"{before * scale:.3g} {unit}, then {after * scale:.3g} {unit}"
        yield at_most(f"{what}: {name}", ratio(after, before), 1.5, detail)


def _events(costs, kubeconfig, size):
    official = baselines.in_fresh_process(baselines.watch_with_official_client, kubeconfig, size.burst // 10)
    detail = f"{1 / costs.event_in_burst:,.0f} against {1 / official:,.0f}"
    return at_least(
        "Watch events for each CPU second, against the official client",
        official / costs.event_in_burst,
        5,
        detail,
    )


def _scrapes(dwx, replay, size):
    exposition, workloads = dwx.scrape(), replay.totals()["dwx_workload_info"]
    baseline = baselines.in_fresh_process(baselines.render_with_generate_latest, exposition)

    def cpu_of_a_scrape(encoding):
        replay.change_pods(max(1, workloads // 100), None, True)
        time.sleep(size.settle / 2)
        before = cpu_seconds(dwx.pid)
        dwx.get("/metrics", headers={"Accept-Encoding": encoding}, decode_content=False)
        return cpu_seconds(dwx.pid) - before

    series = exposition.count(b"\ndwx_")
    bulk = f"{series:,} series, {len(exposition) / 1e6:.0f} MB"
    for encoding, name, target in [("identity", "plain", 20), ("gzip", "gzip", 10)]:
        ours = statistics.median(cpu_of_a_scrape(encoding) for _ in range(3 * size.repeats))
        what = f"Scrape of {workloads:,} workloads, 1% changed, {name}: generate_latest's CPU"
        detail = f"{baseline * 1000:,.0f} ms against {ours * 1000:.0f} ms; {bulk}"
        yield at_least(what, baseline / ours, target, detail)


def _latencies(dwx, replay, size):
    def relist():
        replay.reset()
        eventually(replay.is_watched, timeout=PATIENCE)
        time.sleep(size.settle)

    quiet = p99_during(dwx, lambda: time.sleep(size.seconds))
    flooded = p99_during(dwx, lambda: replay.change_pods(FLOOD * size.seconds, FLOOD))
    wait_until_idle(dwx.pid, size.settle)
    relisting = p99_during(dwx, relist)
    wait_until_idle(dwx.pid, size.settle)
    check_totals(dwx.scrape(), replay.totals())

    for during, p99 in [(f"{FLOOD:,} events a second", flooded), ("a relist", relisting)]:
        for name, seconds in p99.items():
            what, detail = f"p99 of {name} during {during}", f"{quiet[name] * 1000:.0f} ms when quiet"
            # A probe only has to answer within the kubelet's default timeout.
            limit = 1000 if name == "probes" else round(max(250, 5000 * quiet[name]))
            yield at_most(what, seconds * 1000, limit, detail, "ms")


def _cpu_of_a_stream(dwx, replay, size):
    wait_until_idle(dwx.pid, size.settle)
    return dwx.cpu_of(lambda: replay.change_pods(STREAM * size.seconds, STREAM), size.settle)


def _unschedulable(replay, kubeconfig, calm, size):
    replay.reset()
    replay.set_unschedulable(size.shapes, 10)
    totals = {"dwx_workload_info": replay.totals()["dwx_workload_info"] + size.shapes}
    with synced_dwx(kubeconfig, totals) as (dwx, cost):
        stuck = cost.cpu, _cpu_of_a_stream(dwx, replay, size)
        diagnosed = re.findall(rb'\ndwx_workload_blocked\{.*workload="stuck-', dwx.scrape())
    if len(diagnosed) != size.shapes:
        raise RuntimeError(f"dwx gave a reason for {len(diagnosed)} of {size.shapes} stuck workloads.")
    what = f"{10 * size.shapes:,} unschedulable pods of {size.shapes} shapes"
    for name, with_them, without in zip(
        ["first sync", f"{STREAM} events a second"], stuck, calm, strict=True
    ):
        yield at_most(
            f"{what}: CPU of {name}", with_them / without, 2, f"{with_them:.2f} s against {without:.2f} s"
        )


def _after_churn(dwx, replay, size):
    def workloads():
        wait_until_idle(dwx.pid, size.settle)
        return total(dwx.scrape(), "dwx_workload_info")

    usual = workloads()
    series, memory = [dwx.scrape().count(b"\ndwx_")], [mebibytes(dwx.pid, "VmRSS")]
    for _ in range(2):
        replay.create_workloads(size.brief_workloads)
        eventually(workloads, equals=usual + size.brief_workloads, timeout=PATIENCE)
        replay.delete_workloads()
        eventually(workloads, equals=usual, timeout=PATIENCE)
        series.append(dwx.scrape().count(b"\ndwx_"))
        memory.append(mebibytes(dwx.pid, "VmRSS"))
    if len(set(series)) != 1:
        raise RuntimeError(f"Series were left behind: {series}.")
    what = f"After creating and deleting {size.brief_workloads:,} workloads"
    yield Row(f"{what}: series", "1 times", f"{series[0]:,} before and after", "1", "met")
    detail = f"{memory[0]:.0f} MiB before, and {memory[1]:.0f} MiB after"
    yield at_most(f"{what}: memory", memory[1] / memory[0], 1.1, detail)
    detail = f"{memory[2]:.0f} MiB after the second round"
    yield at_most(f"{what} once more: memory, against the first round", memory[2] / memory[1], 1.1, detail)
