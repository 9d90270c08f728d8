"""dwx, the distributed workloads exporter."""

__version__ = "0.1.0"
