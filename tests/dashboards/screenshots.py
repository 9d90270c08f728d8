"""Redraws the dashboards' images in docs/: `make screenshots`. Arguments choose some by uid."""

import contextlib
import copy
import sys
import tempfile
import time
from pathlib import Path

from dwx.sample import sample_manifests
from dwx.sample.kit import ANY_NODE, HOUR, place
from tests.dashboards.history import backfill, backfill_rules, exposition
from tests.dashboards.queries import DASHBOARDS
from tests.dashboards.renderer import Renderer
from tests.support.browser import chromium
from tests.support.dcgm_sample import FixedMetrics
from tests.support.dwx import DwxServer
from tests.support.prometheus import Prometheus
from tests.support.setups import RULE_FILES, hurried_rules
from tests.support.tools import ROOT
from tests.support.waiting import eventually

IMAGES = ROOT / "docs" / "images"
# A page with no panels compresses to half of this.
LEAST_IMAGE_BYTES = 65_000
HOURS_RULES = ROOT / "alerts" / "usage.yaml"
# Smaller clusters beside the sample, so that Fleet has a fleet: their namespaces, and nodes in each pool.
PARTS = {"production": ({"serving", "pipelines"}, 3), "staging": ({"jupyterhub"}, 2)}
RESEARCH = {"cluster": "research"}
SHOTS = {
    "dwx-compute-nodes": RESEARCH,
    "dwx-fleet": {},
    "dwx-cluster": RESEARCH,
    "dwx-nodes": RESEARCH,
    "dwx-node": RESEARCH | {"node": "a100-01"},
    "dwx-workloads": RESEARCH,
    "dwx-workload": RESEARCH | {"namespace": "language", "kind": "RayJob", "workload": "finetune-13b"},
    "dwx-queues": RESEARCH,
    "dwx-usage": RESEARCH,
    # dwx's own figures have no backfilled past.
    "dwx-exporter-health": {"since": "now-1m"},
}


def part_of(sample, namespaces, nodes):
    def belongs(body):
        if body["kind"] == "Node":
            return int(body["metadata"]["name"].rsplit("-")[-1]) <= nodes
        return body["metadata"].get("namespace", "") in {"", *namespaces}

    bodies = copy.deepcopy([body for body in sample if belongs(body)])
    for body in bodies:
        if body["kind"] == "Pod" and body["spec"]["nodeName"]:
            body["spec"]["nodeName"] = ANY_NODE
    place(bodies)
    return bodies


@contextlib.contextmanager
def sample_fleet(folder):
    """A Prometheus that holds the samples' past, and scrapes their present."""
    now = int(time.time())
    sample = sample_manifests(now)
    parts = {name: part_of(sample, *part) for name, part in PARTS.items()}
    clusters = {"research": sample, **parts}
    backfill(folder / "data", clusters, now=now, seconds=7 * HOUR)
    for path in (HOURS_RULES, ROOT / "alerts" / "hardware.yaml"):
        backfill_rules(folder / "data", path, now=now, seconds=7 * HOUR)
    with contextlib.ExitStack() as stack:
        targets = [(stack.enter_context(DwxServer(command="demo")).address, RESEARCH)]
        for name, bodies in clusters.items():
            lines = [line for line in exposition(bodies) if name in parts or line.startswith("DCGM_")]
            targets.append(stack.enter_context(FixedMetrics("\n".join([*lines, ""]))).target(name, "fixed"))
        rules = hurried_rules(folder, [path for path in RULE_FILES if path != HOURS_RULES], fire_at_once=True)
        prometheus = Prometheus(targets, rule_files=[rules], data_dir=folder / "data", interval="5s")
        stack.enter_context(prometheus)
        eventually(lambda: len(prometheus.query("up == 1")), equals=len(targets))
        eventually(lambda: prometheus.query("budget:dwx_budget_use:ratio"))
        yield prometheus


def shoot(renderer, uid, **variables):
    screen = renderer.open(uid, **{"since": "now-6h"} | variables)
    rows = max(panel["gridPos"]["y"] + panel["gridPos"]["h"] for panel in DASHBOARDS[uid]["panels"])
    screen.page.wait_for_load_state("networkidle")
    area = {"x": 0, "y": 0, "width": 1920, "height": 112 + 38 * rows}
    image = screen.page.screenshot(clip=area)
    if len(image) < LEAST_IMAGE_BYTES:
        raise RuntimeError(f"The image of {uid} is nearly blank.")
    (IMAGES / f"{uid}.png").write_bytes(image)


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        sample_fleet(Path(folder)) as prometheus,
        chromium() as browser,
        Renderer(browser, prometheus) as renderer,
    ):
        for uid, variables in SHOTS.items():
            if uid in sys.argv or len(sys.argv) == 1:
                shoot(renderer, uid, **variables)


if __name__ == "__main__":
    main()
