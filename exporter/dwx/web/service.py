"""What every route works with."""

from dataclasses import dataclass

from flask import current_app, g

from dwx.config import Settings
from dwx.fleet import Fleet
from dwx.stop import Stopper
from dwx.web.auth import Door, Mode, Visitor


@dataclass(frozen=True, kw_only=True)
class Service:
    settings: Settings
    mode: Mode
    sample: bool
    fleet: Fleet
    stopper: Stopper
    door: Door


def service() -> Service:
    found: Service = current_app.extensions["dwx"]
    return found


def visitor() -> Visitor:
    found: Visitor = g.visitor
    return found
