"""A real Ray head and a real Dask scheduler read as idle, busy, idle again, and unknown once killed.

Both look for outside addresses as they start, so each runs in a network namespace that has only loopback.
The process namespace ends all of their children with the test.
"""

import subprocess
import sys

import pytest

from tests.support.tools import ROOT, tool

ISOLATE = ("--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")


def verdicts(peer, ray_auth_mode="disabled"):
    script = (sys.executable, "-m", "tests.activity.real_peers", peer, ray_auth_mode)
    result = subprocess.run(
        [tool("unshare"), *ISOLATE, *script], cwd=ROOT, capture_output=True, text=True, timeout=900
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()


@pytest.mark.parametrize("peer", ["dask", "ray"])
def test_idle_then_busy_then_idle_then_unknown(peer):
    assert verdicts(peer) == ["idle", "busy", "idle", "busy", "idle", "unknown"]


def test_a_ray_head_that_wants_a_token_is_unknown():
    assert verdicts("ray", "token") == ["unknown"]
