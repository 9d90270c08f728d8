"""Waiting on conditions. Deadlines are generous, because only a failing test reaches them."""

import time

DEADLINE_SECONDS = 120
_ANY_TRUE_VALUE = object()


def eventually(probe, *, equals=_ANY_TRUE_VALUE, timeout=DEADLINE_SECONDS):
    """Call `probe` until it returns a true value (or `equals`), and return that value."""

    def check():
        value = probe()
        if equals is _ANY_TRUE_VALUE:
            assert value, f"still {value!r}"
        else:
            assert value == equals, f"still {value!r}, not {equals!r}"
        return value

    return eventually_passes(check, timeout=timeout)


def eventually_passes(check, *, timeout=DEADLINE_SECONDS):
    """Call `check` until it raises no AssertionError, and return its result."""
    deadline = time.monotonic() + timeout
    pause = 0.02
    while True:
        try:
            return check()
        except AssertionError as error:
            if time.monotonic() > deadline:
                error.add_note(f"Gave up after {timeout} s.")
                raise
        time.sleep(pause)
        pause = min(pause * 1.5, 0.5)
