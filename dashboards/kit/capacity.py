"""What nodes offer against what pods request, for a node, a pool, a cluster or the fleet."""

from collections.abc import Callable
from dataclasses import dataclass

from grafana_foundation_sdk.builders import stat as stat_panel
from grafana_foundation_sdk.builders import timeseries

from dashboards.kit import style
from dashboards.kit.panels import graph, stat
from dashboards.kit.promql import CLUSTERS, WHOLE_GPUS, summed
from dashboards.kit.tables import Column, figure, share


@dataclass(frozen=True)
class Resource:
    title: str
    suffix: str
    unit: str = style.NUMBER
    matcher: str = ""


CORES = Resource("Cores", "cpu_cores")
RAM = Resource("RAM", "memory_bytes", style.BYTES)
GPUS = Resource("GPUs", "gpus", matcher=WHOLE_GPUS)
DISK = Resource("Disk", "disk_bytes", style.BYTES)
COMPUTE = (CORES, RAM, GPUS)


@dataclass(frozen=True)
class Capacity:
    # Gives each series of "allocatable" or "requested" for a resource, once.
    series: Callable[[str, Resource], str]

    def total(self, amount: str, resource: Resource, by: str = "") -> str:
        return summed(self.series(amount, resource), by)

    def requested(self, resource: Resource, by: str = "") -> str:
        return f"{self.total('requested', resource, by)} / ({self.total('allocatable', resource, by)} > 0)"

    def stat(self, resource: Resource) -> stat_panel.Panel:
        return stat(
            f"{resource.title} requested",
            "What all pods request, as a share of what the nodes offer. It is unknown where there is none to "
            "offer, or dwx does not read every namespace.",
            self.requested(resource),
            unit=style.SHARE,
            colours=style.NEARLY_FULL,
            missing="-",
        )

    def columns(self, by: str) -> list[Column]:
        """For each resource, how much there is and how much of it is requested."""
        return [
            column
            for resource in COMPUTE
            for column in (
                figure(resource.title, self.total("allocatable", resource, by), resource.unit, 85),
                share(f"{resource.title} requested", self.requested(resource, by)),
            )
        ]

    def graph(self, resource: Resource) -> timeseries.Panel:
        return graph(
            resource.title,
            "What the nodes offer to pods, against what all pods request, in workloads or not.",
            {amount: self.total(amount, resource) for amount in ("requested", "allocatable")},
            unit=resource.unit,
            colours=style.AMOUNTS,
            limit="allocatable",
        )


OF_CLUSTERS = Capacity(lambda amount, of: CLUSTERS.once(f"dwx_cluster_{amount}_{of.suffix}", of.matcher))
