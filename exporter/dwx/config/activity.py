"""What counts as idle, and what use may cost."""

from dwx.config.values import Section


class Activity(Section, frozen=True):
    pass


class PrometheusAccess(Section, frozen=True):
    pass


class Budgets(Section, frozen=True):
    pass


class Prices(Section, frozen=True):
    pass
