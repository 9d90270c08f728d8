"""The two requests of the list-and-watch protocol."""

from collections.abc import Callable, Iterator
from typing import Any, Literal

import msgspec
from urllib3 import BaseHTTPResponse

from dwx.kube.client import TRANSPORT_ERRORS, Client, KubeError
from dwx.kube.decode import Page, Reader

PAGE_SIZE = 500
_CHUNK = 2**16
_LONGEST_EVENT = 2**24
"""Ten times what etcd stores by default."""
_UNREADABLE = "Kubernetes sent a watch event that dwx cannot read."


class WatchEvent(msgspec.Struct):
    type: Literal["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]
    object: msgspec.Raw


class _Details(msgspec.Struct, rename="camel"):
    retry_after_seconds: float = 0


class _Failure(msgspec.Struct):
    code: int = 0
    message: str = ""
    details: _Details | None = None


_decode_event: Callable[[bytes], WatchEvent] = msgspec.json.Decoder(WatchEvent).decode


def pages(client: Client, path: str, reader: Reader, selector: dict[str, str]) -> Iterator[Page]:
    """A short page is not the end; only an empty continue token is."""
    query: dict[str, Any] = {**selector, "limit": PAGE_SIZE}
    while True:
        try:
            page = client.get_decoded(path, query, reader.page)
        except (msgspec.DecodeError, RecursionError):
            raise client.not_kubernetes() from None
        yield page
        if not page.next_page:
            return
        query["continue"] = page.next_page


def has_gone_back(client: Client, path: str, version: str) -> bool:
    """After etcd is restored from a backup, a watch from a later version gets no error and no events."""
    try:
        now = client.send("GET", path, query={"limit": 1}, timeout=10)["metadata"]["resourceVersion"]
        return int(now) < int(version)
    except (LookupError, TypeError, ValueError):  # Versions need not be numbers.
        return False


def events(client: Client, response: BaseHTTPResponse) -> Iterator[WatchEvent]:
    """The events of an open watch. What only a new list can get past is raised with the status 410."""
    rest = b""
    try:
        while chunk := response.read1(_CHUNK, decode_content=True):
            *lines, rest = (rest + chunk).split(b"\n")
            for event in map(_decode_event, filter(bytes.strip, lines)):
                if event.type == "ERROR":
                    raise _failure(msgspec.json.decode(event.object, type=_Failure))
                yield event
            if len(rest) > _LONGEST_EVENT:
                raise KubeError(_UNREADABLE, 410)
    except TRANSPORT_ERRORS as error:
        raise client.explain(error) from None
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise KubeError(_UNREADABLE, 410) from None
    finally:
        response.close()
        response.release_conn()


def _failure(failure: _Failure) -> KubeError:
    """An error inside a watch, such as a failed conversion, would come again at the same version."""
    pause = max(0, failure.details.retry_after_seconds) if failure.details else 0
    message = f"Kubernetes ended the watch: {failure.message.rstrip('.')}."
    return KubeError(message, 429 if failure.code == 429 else 410, pause)
