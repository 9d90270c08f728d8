"""Jobs. Their pods belong to whatever the Job belongs to."""

from dwx.model.core import JOB
from dwx.model.objects import Object
from dwx.model.pod import Pod
from dwx.model.view import Link
from dwx.workloads.framework import Framework, link_by_owner


def _link(obj: Object) -> Link | None:
    return link_by_owner(obj, JOB) if isinstance(obj, Pod) else None


FRAMEWORK = Framework(name="job", kinds=(), parts=(JOB,), link=_link, describe=lambda _: None)
