"""What a process costs, read from outside it. Linux only."""

import contextlib
import math
import re
import statistics
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.dwx import DwxServer
from tests.support.process import answers, free_port
from tests.support.waiting import eventually

PATIENCE = 900


class Cost(NamedTuple):
    cpu: float
    """Seconds."""
    memory: float
    """MiB, at the peak."""

    def __sub__(self, other):
        return Cost(self.cpu - other.cpu, self.memory - other.memory)


def median_cost(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def cpu_seconds(pid):
    return time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid(3) returns.


def mebibytes(pid, field):
    """VmRSS is the memory in use now, and VmHWM its peak."""
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def cost_so_far(pid):
    return Cost(cpu_seconds(pid), mebibytes(pid, "VmHWM"))


def wait_until_idle(pid, interval):
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        before = cpu_seconds(pid)
        time.sleep(interval)
        if cpu_seconds(pid) - before < 0.05 * interval:
            return
    raise RuntimeError(f"The process is still busy after {PATIENCE} s.")


class Dwx(DwxServer):
    def __init__(self, kubeconfig, env=None):
        super().__init__("--kubeconfig", kubeconfig, ready=False, env=env)

    @property
    def pid(self):
        return self.process.pid

    def scrape(self):
        return self.get("/metrics").data

    def cpu_of(self, work, settle):
        """The CPU seconds that dwx spends from the start of `work` until it is idle again."""
        before = cpu_seconds(self.pid)
        work()
        wait_until_idle(self.pid, settle)
        return cpu_seconds(self.pid) - before


def start_up_cost(plane):
    """What dwx costs before it has read anything: Python, imports and threads."""
    with Dwx(plane.kubeconfig(server=f"https://127.0.0.1:{free_port()}")) as dwx:
        dwx.scrape()
        return cost_so_far(dwx.pid)


@contextlib.contextmanager
def synced_dwx(kubeconfig, totals, env=None):
    """Yields dwx, and its whole cost up to the end of its first scrape. That scrape must show `totals`."""
    with Dwx(kubeconfig, env) as dwx:
        dwx.process.wait_until(lambda: answers(f"{dwx.url}/readyz"), timeout=PATIENCE)
        exposition = dwx.scrape()
        cost = cost_so_far(dwx.pid)
        check_totals(exposition, totals)
        # The first poll of use follows the sync, and adds series.
        eventually(lambda: b"\ndwx_exporter_signal_state{" in dwx.scrape(), timeout=PATIENCE)
        yield dwx, cost


def total(exposition, metric):
    return sum(map(float, re.findall(rb"\n%b\{.* (\S+)" % metric.encode(), exposition)))


def check_totals(exposition, totals):
    for metric, expected in totals.items():
        if not math.isclose(found := total(exposition, metric), expected):
            raise RuntimeError(f"{metric} adds up to {found}, but the generator made {expected}.")
