"""An API server that is still starting says "forbidden" and "not found" of things that are neither."""

from dwx.kube.discovery import Discovery

_MOST_DOUBTS = 6
"""Some gateways never pass /readyz on."""


class Refusals:
    """Believes a refusal once it comes again from a server that has called itself ready."""

    def __init__(self, discovery: Discovery) -> None:
        self._discovery = discovery
        self._doubts_left = _MOST_DOUBTS

    def believe(self) -> bool:
        if not self._doubts_left:
            return True
        self._doubts_left = 0 if self._discovery.server_is_ready() else self._doubts_left - 1
        return False

    def forget(self) -> None:
        self._doubts_left = _MOST_DOUBTS
