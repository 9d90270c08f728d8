"""Units and colours, so that one thing looks the same on every dashboard."""

from collections.abc import Mapping
from dataclasses import dataclass

from grafana_foundation_sdk.builders.dashboard import ThresholdsConfig
from grafana_foundation_sdk.models import dashboard as model

NUMBER = "locale"
BYTES = "bytes"
SHARE = "percentunit"
SECONDS = "s"
DURATION = "dtdurations"
DATE = "dateTimeAsIso"
TEXT = "string"
# Units whose fractions are noise.
WHOLE = (SHARE, DURATION)

GREY = "#8e8e9a"
PHASES = {
    "queued": "purple",
    "suspended": GREY,
    "pending": "yellow",
    "running": "green",
    "stopping": "orange",
    "succeeded": "blue",
    "failed": "red",
}

NODE_STATES = {"available": "green", "cordoned": "yellow", "not_ready": "orange", "failed": "red"}
# Requested, used and waited for, wherever they share a graph.
AMOUNTS = {"allocated": "blue", "requested": "blue", "used": "green", "waiting": "yellow"}


@dataclass(frozen=True)
class Colours:
    """A colour, and the values from which others take over."""

    base: str
    steps: tuple[tuple[float, str], ...] = ()

    def thresholds(self) -> ThresholdsConfig:
        steps = [model.Threshold(None, self.base), *(model.Threshold(*step) for step in self.steps)]
        return ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(steps)


PLAIN = Colours("text")
BLUE = Colours("blue")
RED_IF_ANY = Colours("text", ((1, "red"),))
ORANGE_IF_ANY = Colours("text", ((1, "orange"),))
FULLNESS = Colours("blue", ((0.8, "orange"), (0.95, "red")))
NEARLY_FULL = Colours("text", FULLNESS.steps)


def named(values: Mapping[str, tuple[str, str]]) -> list[model.ValueMapping]:
    """Show each value as a text in a colour."""
    results = {
        value: model.ValueMappingResult(text=text, color=colour, index=index)
        for index, (value, (text, colour)) in enumerate(values.items())
    }
    return [model.ValueMap(results)]


def coloured(colours: Mapping[str, str]) -> list[model.ValueMapping]:
    return named({value: (value, colour) for value, colour in colours.items()})


def any_as(text: str, colour: str | None = None, pattern: str = ".+") -> list[model.ValueMapping]:
    """Show every value that matches as this text, in which $1 is the value."""
    result = model.ValueMappingResult(text=text, color=colour, index=0)
    return [model.RegexMap(model.DashboardRegexMapOptions(f"({pattern})", result))]
