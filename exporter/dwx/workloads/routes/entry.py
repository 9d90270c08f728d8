"""What all kinds of route come down to: a host and a path that lead to a Service's port."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from dwx.model.objects import Object
from dwx.text import is_web_url
from dwx.workloads.framework import Dashboard

_PATTERN_START = re.compile(r"/?\?|\.[*+]|[(\[{*+$|\\]")
_HOST = re.compile(r"[\w.-]+|\[[0-9a-f:]+\]")


class Entry(NamedTuple):
    host: str
    path: str
    tls: bool
    namespace: str
    service: str
    port: int | str | None
    """A number, a name, or None for any port."""

    def leads_to(self, namespace: str, service: str, dashboard: Dashboard) -> bool:
        right_port = not self.port or self.port in (dashboard.port, dashboard.pod_port, dashboard.port_name)
        return (self.namespace, self.service) == (namespace, service) and right_port

    @property
    def url(self) -> str:
        """Nothing where the host is missing or a wildcard."""
        folder = _PATTERN_START.split(self.path.removeprefix("^"), maxsplit=1)[0].strip("/")
        url = f"{'https' if self.tls else 'http'}://{self.host}/{folder}{'/' if folder else ''}"
        return url if _HOST.fullmatch(self.host) and is_web_url(url) else ""


class Router(Object, frozen=True):
    def entries(self) -> Iterable[Entry]:
        raise NotImplementedError


def services_behind(router: Router) -> set[tuple[str, str]]:
    return {(entry.namespace, entry.service) for entry in router.entries()}


def covers(pattern: str, host: str) -> bool:
    """Whether a certificate's host, which may start with `*.`, is good for this one."""
    return pattern in (host, f"*.{host.partition('.')[2]}")
