"""The ways into a cluster from outside. Each kind is indexed by the Services that it leads to."""

from dwx.model.objects import Kind
from dwx.model.view import View
from dwx.workloads.framework import Dashboard
from dwx.workloads.routes.entry import Router
from dwx.workloads.routes.ingress import INGRESS

KINDS: tuple[Kind[Router], ...] = (INGRESS,)


def url_of(view: View, namespace: str, dashboard: Dashboard) -> str:
    """The address, ending in a slash, at which a dashboard is exposed. https is preferred."""
    urls = [
        url
        for service in dashboard.services
        for kind in KINDS
        for router in view.find(kind, (namespace, service))
        for entry in router.entries()
        if entry.leads_to(namespace, service, dashboard) and (url := entry.url)
    ]
    return min(urls, key=lambda url: not url.startswith("https"), default="")
