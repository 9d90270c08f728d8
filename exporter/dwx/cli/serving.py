"""What `dwx serve` and `dwx demo` share."""

import logging
from collections.abc import Callable

from dwx.cli.reading import progress
from dwx.config import Settings
from dwx.fleet import Fleet
from dwx.metrics.exposition import Exposition
from dwx.metrics.process import ProcessMetrics
from dwx.web import server
from dwx.web.app import create_app

log = logging.getLogger(__name__)


def serve(settings: Settings, open_fleet: Callable[[Settings, str], Fleet], *, sample: bool = False) -> None:
    listener = server.bind(settings.listen)
    fleet = open_fleet(settings, "")
    exposition = Exposition(settings, ProcessMetrics(sample=sample))
    app = create_app(fleet, exposition)
    fleet.start()
    what = "a sample cluster, not a real one," if sample else "metrics"
    log.info("Serving %s at http://%s/", what, server.address_of(listener))
    try:
        with progress(fleet):
            server.run(app, listener)
    finally:
        fleet.close()
