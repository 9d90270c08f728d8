"""The generator of dwx's Grafana dashboards. `python -m dashboards` rewrites dashboards/json."""
