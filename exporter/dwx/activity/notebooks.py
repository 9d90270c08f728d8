"""A Kubeflow notebook's last activity, as its controller's culler records it."""

from collections.abc import Iterable
from datetime import datetime

from dwx.activity.readings import NotebookActivity
from dwx.model.objects import Ref
from dwx.model.view import View
from dwx.model.workload import Workload

LAST_ACTIVITY = "notebooks.kubeflow.org/last-activity"
LAST_CHECK = "notebooks.kubeflow.org/last_activity_check_timestamp"


def notebook_activity(view: View, workloads: Iterable[Workload]) -> dict[Ref, NotebookActivity]:
    found = {}
    for workload in workloads:
        notebook = view.get(*workload.ref) if workload.kind == "Notebook" else None
        if notebook and (last_activity := _time(notebook.tag(LAST_ACTIVITY))):
            found[workload.ref] = NotebookActivity(last_activity, _time(notebook.tag(LAST_CHECK)))
    return found


def _time(text: str) -> float | None:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        return None
    return time.timestamp() if time.tzinfo else None
