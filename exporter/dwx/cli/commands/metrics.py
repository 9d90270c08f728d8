from typing import Any

import click

from dwx.cli.options import prometheus_option, settings_from, source_options


@click.command("metrics")
@source_options
@prometheus_option
@click.option("--openmetrics", is_flag=True, help="Use the OpenMetrics format.")
def command(openmetrics: bool, **flags: Any) -> None:
    """Print the metrics once, as Prometheus would scrape them."""
    from dwx.cli.reading import read_fleet
    from dwx.metrics.exposition import Exposition
    from dwx.metrics.process import ProcessMetrics

    settings = settings_from(flags)
    fleet = read_fleet(settings)
    fleet.measure()
    snapshots = fleet.snapshots()
    click.echo(Exposition(settings, ProcessMetrics()).render(snapshots, openmetrics=openmetrics), nl=False)
