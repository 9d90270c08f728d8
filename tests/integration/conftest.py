import pytest

from tests.support.control_plane import ControlPlane
from tests.support.proxy import Proxy


@pytest.fixture
def serve_impatiently(serve):
    """Like `serve`, with waits of a second or two where the defaults take up to a minute."""
    return lambda *arguments, **env: serve(*arguments, env={"DWX_WATCH_TIMEOUT": "2s", **env})


@pytest.fixture
def dwx(control_plane, kube, serve):
    """A ready server that watches the test's namespace."""
    return serve("--kubeconfig", control_plane.kubeconfig(), "--namespace", kube.namespace)


@pytest.fixture
def proxy(control_plane, start):
    return start(Proxy.in_front_of(control_plane))


@pytest.fixture
def bare_plane(start):
    """A control plane of the test's own, with no CRDs."""
    return start(ControlPlane())
