"""A past for the sample cluster: the real exporter's output at earlier moments, as Prometheus blocks."""

import collections
import copy
import datetime
import random
import subprocess

from dwx.config import Settings
from dwx.fleet import Cluster, Fleet
from dwx.kube.files import Manifest
from dwx.kube.memory import MemorySource
from dwx.metrics.exposition import Exposition
from dwx.metrics.process import ProcessMetrics
from tests.support.tools import tool

SAMPLE_EVERY = 120
CHANGE_EVERY = 600


def as_it_was(bodies, moment, now):
    """What existed then. Pods waited for a node at first, and Dask's workers came and went."""
    for body in bodies:
        metadata = body["metadata"]
        created = metadata.get("creationTimestamp")
        age = moment - datetime.datetime.fromisoformat(created).timestamp() if created else moment
        if age < 0:
            continue
        if body["kind"] == "Pod" and now - moment > CHANGE_EVERY:
            chance = random.Random(metadata["name"])
            if age < CHANGE_EVERY * chance.randint(1, 2):
                body = copy.deepcopy(body) | {"status": {"phase": "Pending"}}
                body["spec"]["nodeName"] = ""
            elif metadata["labels"].get("dask.org/component") == "worker":
                demand = random.Random(f"{metadata['labels'].get('dask.org/cluster-name')} {moment // 2400}")
                if chance.random() > 0.3 + demand.random():
                    continue
        yield body


def exposition(bodies, stop_page):
    settings = Settings()
    source = MemorySource((Manifest(body, "the sample") for body in bodies), settings)
    fleet = Fleet([Cluster("", source, settings, stop_page, "")])
    fleet.sync()
    fleet.measure()
    return Exposition(settings, ProcessMetrics()).render(fleet.snapshots()).decode()


def backfill(data_dir, clusters, *, now, seconds):
    """Write blocks for the `seconds` before `now`. `clusters` maps a name to its manifests."""
    series = collections.defaultdict(list)
    for cluster, bodies in clusters.items():
        target = f'cluster="{cluster}",job="dwx",instance="earlier"'
        for moment in range(now - seconds, now, CHANGE_EVERY):
            for line in exposition(as_it_was(bodies, moment, now), "").splitlines():
                if line.startswith("dwx_") and not line.startswith("dwx_exporter_"):
                    name, value = line.rsplit(" ", 1)
                    name = name.replace("{", f"{{{target},", 1) if "{" in name else f"{name}{{{target}}}"
                    series[name] += [(value, at) for at in range(moment, moment + CHANGE_EVERY, SAMPLE_EVERY)]
    source = data_dir.with_suffix(".om")
    with source.open("w") as file:
        for name, samples in series.items():
            file.writelines(f"{name} {value} {at}\n" for value, at in samples)
        file.write("# EOF\n")
    command = ["tsdb", "create-blocks-from", "--quiet", "--max-block-duration=1000h", "openmetrics"]
    subprocess.run([tool("promtool"), *command, source, data_dir], check=True)
