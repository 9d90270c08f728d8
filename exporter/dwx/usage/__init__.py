"""The past, as Prometheus recorded it: hours over a period, and since when workloads have been idle."""
