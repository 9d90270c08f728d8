"""Every dashboard that dwx ships."""

from pathlib import Path

from dashboards import compute_nodes, exporter_health, workload

JSON_DIR = Path(__file__).parent / "json"
BOARDS = [compute_nodes.BOARD, workload.BOARD, exporter_health.BOARD]


def generate() -> dict[str, str]:
    """The JSON text of each dashboard, by file name."""
    return {f"{board.page.uid}.json": board.to_json() for board in BOARDS}
