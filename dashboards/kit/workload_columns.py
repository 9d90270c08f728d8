"""The columns that tables of workloads share."""

from dashboards.kit import style
from dashboards.kit.pages import TO_WORKLOAD, outside
from dashboards.kit.promql import GPU_SLICES, WHOLE_GPUS, Scope
from dashboards.kit.tables import Column, figure, hidden

NAME = Column("Name", "workload", link=TO_WORKLOAD, copyable=True)
CLUSTER = Column("Kubernetes cluster", "cluster", width=140)
NAMESPACE = Column("Namespace", "namespace")
KIND = hidden("kind")
OWNER = Column("Owner", "owner")
SOURCE = Column("Source", "source", width=95)
TYPE = Column("Type", "type", width=95)
STOP = Column("Stop", "stop_url", width=60, link=outside("Stop this cluster"), mappings=style.any_as("Stop"))
DASHBOARD = Column(
    "Dashboard", "dashboard_url", width=95, link=outside("Open its dashboard"), mappings=style.any_as("Open")
)


def port_forward(scope: Scope) -> Column:
    """For workloads whose dashboard has no link. The column is absent when all have one."""
    query = scope.labels("dwx_workload_port_forward_info", "target")
    return Column(
        "Port-forward", "target", query, width=105, link=TO_WORKLOAD, mappings=style.any_as("Command")
    )


def phase(scope: Scope) -> Column:
    query = scope.labels("dwx_workload_phase", "phase")
    return Column("Phase", "phase", query, width=95, mappings=style.coloured(style.PHASES))


def gpus(scope: Scope) -> Column:
    held = scope.each("dwx_workload_allocated_gpus", WHOLE_GPUS)
    return figure("GPUs", f"{held} or 0 * {scope.each('dwx_workload_info')}", width=75)


def gpu_slices(scope: Scope) -> Column:
    return figure("GPU slices", scope.each("dwx_workload_allocated_gpus", GPU_SLICES), width=90)


def age(scope: Scope) -> Column:
    return figure(
        "Age", f"time() - {scope.each('dwx_workload_creation_timestamp_seconds')}", style.DURATION, 100
    )
