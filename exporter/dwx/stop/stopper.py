"""The one way in."""

from prometheus_client import Counter

from dwx.fleet import Fleet
from dwx.stop.audit import write_audit_line
from dwx.stop.request import Authorize, Caller, Cause, Request, Result


class Stopper:
    def __init__(self, fleet: Fleet, counter: Counter | None = None) -> None:
        self._fleet, self._counter = fleet, counter

    def preview(self, request: Request, authorize: Authorize | None = None) -> Result:
        """The plan, and whether it would be carried out. It only reads, and is not audited."""
        return Result.no(Cause.UNSUPPORTED, "This build cannot plan a stop.")

    def attempt(self, request: Request, caller: Caller, authorize: Authorize | None = None) -> Result:
        """Plans from live objects, checks, carries out, audits and counts."""
        return self.record(request, caller, self.preview(request, authorize))

    def record(self, request: Request, caller: Caller, result: Result) -> Result:
        """Audits and counts. Call it for an attempt that was turned away before it got to `attempt`."""
        write_audit_line(request, caller, result)
        if self._counter:
            self._counter.labels(request.action, result.outcome).inc()
        return result
