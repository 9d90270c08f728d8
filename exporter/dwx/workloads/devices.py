"""What a set of pods reserves."""

from collections.abc import Iterable

from dwx.model.pod import Pod
from dwx.model.quantity import Resources, total
from dwx.model.view import View


def reserved_by(view: View, pods: Iterable[Pod]) -> Resources:
    return total(pod.requests for pod in pods if pod.holds_resources)
