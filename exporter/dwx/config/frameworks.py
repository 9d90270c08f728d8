"""Which frameworks dwx looks for."""

from dwx.config.values import Section

BUILT_IN_TYPES = ("ray", "dask")


class Frameworks(Section, frozen=True):
    @property
    def types(self) -> tuple[str, ...]:
        """Every value that the `type` label can take."""
        return BUILT_IN_TYPES
