"""Who is calling, and what they may see and do: one small module for each value of --auth."""

from dwx.web.auth.modes import Mode, choose_mode, door_for
from dwx.web.auth.visitor import Door, Visitor

__all__ = ["Door", "Mode", "Visitor", "choose_mode", "door_for"]
