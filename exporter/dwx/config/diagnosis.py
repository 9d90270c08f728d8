"""When a workload counts as stuck."""

from dwx.config.values import Section


class Diagnosis(Section, frozen=True):
    pass
