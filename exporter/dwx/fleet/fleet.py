"""The clusters that one dwx covers."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from dwx.config import Settings
from dwx.errors import DwxError, InputError, did_you_mean
from dwx.fleet.cluster import Cluster
from dwx.kube.client import Client
from dwx.kube.credentials import Credentials
from dwx.kube.files import read_manifests
from dwx.kube.live import LiveSource
from dwx.kube.memory import MemorySource
from dwx.kube.source import Source
from dwx.model.snapshot import Snapshot
from dwx.model.workload import Workload


class NotFoundError(DwxError):
    pass


class AmbiguousError(InputError):
    pass


class Fleet:
    def __init__(self, clusters: Iterable[Cluster]) -> None:
        self.clusters: Sequence[Cluster] = tuple(clusters)

    @classmethod
    def open(cls, settings: Settings, stop_page: str = "") -> Self:
        """The clusters that the settings name. Nothing is asked of them yet."""
        source: Source
        if settings.from_file:
            source = MemorySource(read_manifests(settings.from_file), settings)
        else:
            source = LiveSource(Client(Credentials(settings.kubeconfig, settings.context)), settings)
        return cls([Cluster(settings.cluster_name, source, settings, stop_page)])

    def sync(self) -> None:
        """Reads every cluster once."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(Cluster.sync, self.clusters))

    def measure(self) -> None:
        """Polls every cluster's use and activity once."""
        with ThreadPoolExecutor() as pool:
            list(pool.map(Cluster.measure, self.clusters))

    def refresh(self) -> None:
        with ThreadPoolExecutor() as pool:
            list(pool.map(Cluster.refresh, self.clusters))

    def start(self) -> None:
        for cluster in self.clusters:
            cluster.start()

    def close(self) -> None:
        for cluster in self.clusters:
            cluster.close()

    @property
    def alive(self) -> bool:
        return all(cluster.alive for cluster in self.clusters)

    @property
    def ready(self) -> bool:
        """Stays true through an outage: Prometheus must still be able to scrape that a cluster is down."""
        return any(cluster.has_synced for cluster in self.clusters)

    def snapshots(self) -> list[Snapshot]:
        return [cluster.snapshot for cluster in self.clusters]

    def workloads(self) -> list[Workload]:
        """Those of every cluster, in a stable order."""
        found = (workload for snapshot in self.snapshots() for workload in snapshot.workloads.values())
        return sorted(found, key=lambda workload: workload.sort_key)

    def cluster(self, name: str = "") -> Cluster:
        """The cluster with this name. With only one, the name may be left out."""
        names = [cluster.name for cluster in self.clusters]
        if name in names:
            return self.clusters[names.index(name)]
        if name:
            raise NotFoundError(f"There is no cluster {name!r}.{did_you_mean(name, names)}")
        if len(names) != 1:
            raise AmbiguousError(f"There are several clusters: name one of {', '.join(names)}.")
        return self.clusters[0]

    def find(self, namespace: str, name: str, *, kind: str = "", cluster: str = "") -> Workload:
        if cluster:
            self.cluster(cluster)
        near = [
            each for each in self.workloads() if each.namespace == namespace and cluster in ("", each.cluster)
        ]
        return pick(near, namespace, name, kind)


def pick(workloads: Sequence[Workload], namespace: str, name: str, kind: str = "") -> Workload:
    """The one workload, among those of a namespace, that a name means. A type will do for the kind."""
    matches = [
        each for each in workloads if each.name == name and kind.lower() in ("", each.kind.lower(), each.type)
    ]
    if not matches:
        hint = did_you_mean(name, {each.name for each in workloads} - {name})
        raise NotFoundError(
            f"There is no {kind or 'workload'} {name!r} in the namespace {namespace!r}.{hint}"
        )
    if len(matches) > 1:
        candidates = ", ".join(
            f"{each.ref} in {each.cluster}" if each.cluster else str(each.ref) for each in matches
        )
        raise AmbiguousError(f"{namespace}/{name} is ambiguous: name one of {candidates}.")
    return matches[0]
