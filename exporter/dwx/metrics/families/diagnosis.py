from typing import Any

from dwx.metrics.table import Table

TABLES: tuple[Table[Any], ...] = ()
