"""What a Ray dashboard tells. A connected driver is no work: an open notebook is one."""

from urllib.parse import urlencode

from msgspec import Struct

from dwx.activity.probes.head import Answer, Head
from dwx.model.activity import Sign


class _Job(Struct):
    """Names neither `entrypoint` nor `runtime_env`, which may hold secrets."""

    type: str
    status: str


class _Counts(Struct):
    total: int
    num_after_truncation: int
    num_filtered: int
    partial_failure_warning: str | None = None


class _Data(Struct):
    result: _Counts


class _Listing(Struct):
    data: _Data


def ask(head: Head) -> Answer:
    submitted = [job for job in head.json("/api/jobs/", list[_Job]) if job.type == "SUBMISSION"]
    tasks = _count(head, "tasks", ("!=", "FINISHED"), ("!=", "FAILED"))
    progress = len(submitted), tasks.total
    if jobs := sum(job.status in ("PENDING", "RUNNING") for job in submitted):
        return Answer(Sign.WORK, f"unfinished jobs: {jobs}", progress)
    if tasks.num_filtered:
        return Answer(Sign.WORK, f"unfinished tasks: {tasks.num_filtered}", progress)
    if tasks.partial_failure_warning:
        return Answer(Sign.FAILED, "the head lists only some of its tasks", progress)
    # Ray Serve's replicas, and an actor's own threads, work without any task.
    if actors := _count(head, "actors", ("=", "ALIVE")).num_filtered:
        return Answer(Sign.NONE, f"no job or task, but live actors: {actors}", progress)
    return Answer(Sign.QUIET, "no job, task or actor", progress)


def _count(head: Head, resource: str, *states: tuple[str, str]) -> _Counts:
    query = [("limit", "1")]
    for predicate, state in states:
        query += [("filter_keys", "state"), ("filter_predicates", predicate), ("filter_values", state)]
    return head.json(f"/api/v0/{resource}?{urlencode(query)}", _Listing).data.result
