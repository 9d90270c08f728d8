"""Every dashboard that dwx ships."""

from pathlib import Path

from dashboards import (
    cluster,
    compute_nodes,
    exporter_health,
    fleet,
    node,
    nodes,
    queues,
    workload,
    workloads,
)

JSON_DIR = Path(__file__).parent / "json"
BOARDS = [
    module.BOARD
    for module in (compute_nodes, fleet, cluster, nodes, node, workloads, workload, queues, exporter_health)
]


def generate() -> dict[str, str]:
    """The JSON text of each dashboard, by file name."""
    return {f"{board.page.uid}.json": board.to_json() for board in BOARDS}
