"""Every dashboard that dwx ships: each module of this package that has a BOARD."""

import importlib
import pkgutil
from pathlib import Path

from dashboards.kit.board import Board

FOLDER = Path(__file__).parent
JSON_DIR = FOLDER / "json"


def generate() -> dict[str, str]:
    """The JSON text of each dashboard, by file name."""
    names = (module.name for module in pkgutil.iter_modules([FOLDER]) if module.name != "__main__")
    found = (getattr(importlib.import_module(f"dashboards.{name}"), "BOARD", None) for name in names)
    return {f"{board.page.uid}.json": board.to_json() for board in found if isinstance(board, Board)}
