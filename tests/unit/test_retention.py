import pytest

from dwx.fleet.retention import Retention
from tests.unit.kit import CREATED, an_object, snapshot_of

HOUR = 3600
NEXT_DAY = CREATED + 24 * HOUR


def gateway_cluster(phase):
    """Its status gives dwx no end time."""
    cluster = an_object("gateway.dask.org/v1alpha1", "DaskCluster", "a", status={"phase": phase})
    return snapshot_of(cluster).workloads


@pytest.mark.parametrize("phase", ["Stopped", "Failed"])
def test_a_workload_with_no_end_time_stays_from_when_it_was_seen_to_end(phase):
    retention, ended = Retention(HOUR), gateway_cluster(phase)
    retention.apply(gateway_cluster("Running"), NEXT_DAY)
    assert [len(retention.apply(ended, NEXT_DAY + later)) for later in (0, HOUR - 1, HOUR)] == [1, 1, 0]


def test_one_that_had_ended_before_dwx_started_counts_from_its_creation():
    assert not Retention(HOUR).apply(gateway_cluster("Stopped"), NEXT_DAY)
