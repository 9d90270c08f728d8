"""Whether a manifest would run, before it is submitted. Nothing here does I/O."""

from dwx.diagnosis.preflight.admission import Caller, Rehearsal
from dwx.diagnosis.preflight.checker import Checker
from dwx.diagnosis.preflight.overlay import COMPANIONS
from dwx.diagnosis.preflight.report import Draft, Report

__all__ = ["COMPANIONS", "Caller", "Checker", "Draft", "Rehearsal", "Report"]
