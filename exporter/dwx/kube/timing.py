"""How long a reflector waits, in seconds. Jitter keeps dozens of them from asking at the same moment."""

import random

from dwx.kube.discovery import FRESH_FOR
from dwx.model.health import State

_FIRST_RETRY = 0.5
_LONGEST_RETRY_AFTER = 60.0


class Timing:
    """A short `watch_timeout` shortens the other waits too."""

    def __init__(self, watch_timeout: float) -> None:
        self._watch_timeout = watch_timeout
        self.blip = min(5.0, watch_timeout)
        """How long a reconnect or a relist may take before the view counts as stale."""
        self.answer = 2 * self.blip
        """How long past its end a watch may stay silent before it counts as dead."""
        self.longest_retry = min(15.0, watch_timeout / 2)

    def watch(self) -> int:
        return max(1, round(self._watch_timeout * random.uniform(0.75, 1)))

    def retry(self, failures: int, retry_after: float) -> float:
        longest = min(self.longest_retry, _FIRST_RETRY * 2.0 ** min(failures - 1, 10))
        return min(retry_after, _LONGEST_RETRY_AFTER) + random.uniform(longest / 2, longest)

    def pause(self, state: State) -> float:
        """Until a resource that cannot be watched is tried again."""
        pauses = {
            State.ABSENT: FRESH_FOR,
            State.FORBIDDEN: self.longest_retry,
            State.SKIPPED: 8 * self.longest_retry,
        }
        return pauses[state] * random.uniform(0.8, 1.2)
