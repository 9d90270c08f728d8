"""The two requests of the list-and-watch protocol."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from urllib3 import BaseHTTPResponse

from dwx.kube.client import TRANSPORT_ERRORS, Client, KubeError
from dwx.kube.decode import Page, Reader

PAGE_SIZE = 500
_CHUNK = 2**16


class WatchEvent(msgspec.Struct):
    type: str
    object: msgspec.Raw


class _Failure(msgspec.Struct):
    code: int = 0
    message: str = ""
    details: dict[str, Any] | None = None


_decode_event: Callable[[bytes], WatchEvent] = msgspec.json.Decoder(WatchEvent).decode


def pages(client: Client, path: str, reader: Reader, selector: dict[str, str]) -> Iterator[Page]:
    """A short page is not the end; only an empty continue token is."""
    query: dict[str, Any] = {**selector, "limit": PAGE_SIZE}
    while True:
        try:
            page = reader.page(client.get(path, query))
        except (msgspec.DecodeError, RecursionError):
            raise client.not_kubernetes() from None
        yield page
        if not page.next_page:
            return
        query["continue"] = page.next_page


def events(client: Client, response: BaseHTTPResponse) -> Iterator[WatchEvent]:
    """The events of an open watch. An ERROR event, which arrives inside a 200, is raised like a status."""
    rest = b""
    try:
        while chunk := response.read1(_CHUNK, decode_content=True):
            *lines, rest = (rest + chunk).split(b"\n")
            for event in map(_decode_event, filter(bytes.strip, lines)):
                if event.type == "ERROR":
                    failure = msgspec.json.decode(event.object, type=_Failure)
                    pause = (failure.details or {}).get("retryAfterSeconds", 0)
                    raise KubeError(f"Kubernetes ended the watch: {failure.message}.", failure.code, pause)
                yield event
    except TRANSPORT_ERRORS as error:
        raise client.explain(error) from None
    except (msgspec.DecodeError, RecursionError):
        # The version of the lost event is unknown, so only a new list can get past it.
        raise KubeError("Kubernetes sent a watch event that dwx cannot read.", 410) from None
    finally:
        response.close()
        response.release_conn()
