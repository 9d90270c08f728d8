"""Who may read and stop."""

from dwx.config.values import Section


class Access(Section, frozen=True):
    pass
