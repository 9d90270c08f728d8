"""Failures that a person can act on: each message names the cause and the fix."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_PLAIN_WORDS = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "null": "nothing",
    "array": "a list",
    "object": "a mapping",
}
_TYPE_NAME = re.compile(rf"`({'|'.join(_PLAIN_WORDS)})(?: \| null)?`")


class DwxError(Exception):
    """The action failed. The command line prints the message, without a traceback."""

    exit_status = 1


class InputError(DwxError):
    """A flag, a setting or a file is wrong."""

    exit_status = 2


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error, or nothing when no known word is close."""
    close = get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def in_plain_words(fault: str) -> str:
    """A complaint of msgspec's, without its names for types."""
    fault = re.sub(r"Object missing required field `(\w+)`", r"\1 is missing", fault)
    return _TYPE_NAME.sub(lambda match: _PLAIN_WORDS[match[1]], fault)
