from typing import Any

import click

from dwx.cli.options import listen_option, settings_from, source_options


@click.command("serve")
@listen_option
@source_options
def command(**flags: Any) -> None:
    """Serve metrics for Prometheus at /metrics."""
    from dwx.cli.serving import serve
    from dwx.fleet import Fleet

    serve(settings_from(flags, server=True), Fleet.open)
