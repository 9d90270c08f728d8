"""What Prometheus and the kubelet ask for. None of it needs sign-in, and none of it calls Kubernetes."""

from collections.abc import Iterator

from flask import Blueprint, Response, request
from isal import isal_zlib

from dwx.fleet import Fleet
from dwx.metrics.exposition import Exposition

PATHS = ("/metrics", "/healthz", "/readyz")

_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_OPENMETRICS = "application/openmetrics-text; version=1.0.0; charset=utf-8"


def blueprint(fleet: Fleet, exposition: Exposition) -> Blueprint:
    routes = Blueprint("monitoring", __name__)

    def scrape(openmetrics: bool) -> Iterator[bytes]:
        size = 0
        with exposition.process.scrape_duration.time():
            for chunk in exposition.chunks(fleet.snapshots(), openmetrics=openmetrics):
                size += len(chunk)
                yield chunk
        exposition.process.scrape_size.set(size)

    @routes.get("/metrics")
    def metrics() -> Response:
        openmetrics = "application/openmetrics-text" in request.headers.get("Accept", "")
        body, headers = scrape(openmetrics), {"Vary": "Accept, Accept-Encoding"}
        if request.accept_encodings["gzip"]:
            body, headers["Content-Encoding"] = _gzipped(body), "gzip"
        return Response(body, headers=headers, content_type=_OPENMETRICS if openmetrics else _TEXT)

    @routes.get("/healthz")
    def healthz() -> Response:
        return _plain("ok", 200) if fleet.alive else _plain("A worker thread has died; see the log.", 500)

    @routes.get("/readyz")
    def readyz() -> Response:
        if fleet.ready:
            return _plain("ok", 200)
        return _plain(" ".join(each.health.problem for each in fleet.snapshots()).strip() or "Starting.", 503)

    return routes


def _gzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    compressor = isal_zlib.compressobj(level=1, wbits=31)
    yield from map(compressor.compress, chunks)
    yield compressor.flush()


def _plain(text: str, status: int) -> Response:
    return Response(f"{text}\n", status, mimetype="text/plain")
