"""Property tests try the same examples in every run, and never fail for being slow."""

from hypothesis import HealthCheck, settings


def seeded(examples=100):
    return settings(
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=examples,
        suppress_health_check=[HealthCheck.too_slow],
    )
