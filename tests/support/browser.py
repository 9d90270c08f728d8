"""The system's Chromium, driven by Playwright."""

import contextlib

from playwright.sync_api import sync_playwright

from tests.support.tools import tool

# Chromium calls home unless told not to. No name but localhost resolves.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


@contextlib.contextmanager
def chromium():
    """A headless browser. Only one can be open in a process: tests share the `browser` fixture."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=tool("chromium"), args=_FLAGS)
        with contextlib.closing(browser):
            yield browser
