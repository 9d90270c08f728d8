"""One login to one API server: its address, its connections and its token."""

import threading
import time
import warnings
from contextlib import suppress

import urllib3

from dwx.errors import InputError
from dwx.kube.credentials import Credentials

_CONNECTIONS = 256
_TOKEN_LASTS = 10.0


class Session:
    def __init__(self, credentials: Credentials) -> None:
        """Raises DwxError when the credentials cannot be read."""
        from kubernetes.client.rest import RESTClientObject

        self._configuration = configuration = credentials.load()
        configuration.connection_pool_maxsize = _CONNECTIONS
        self.host = str(configuration.host)
        self.pool: urllib3.PoolManager = RESTClientObject(configuration).pool_manager
        self._lock = threading.Lock()
        self._authorization = self._current_authorization()
        self._asked = time.monotonic()
        if not configuration.verify_ssl:
            # The kubeconfig asks for this, and urllib3 would repeat its warning for every request.
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)

    def authorization(self) -> dict[str, str]:
        # Near a token's expiry, the library runs the login plugin each time that it is asked.
        with self._lock:
            if time.monotonic() - self._asked > _TOKEN_LASTS:
                from kubernetes.config import ConfigException

                # A token file may be empty or gone for a moment. If that lasts, a 401 brings it up.
                with suppress(ConfigException, OSError):
                    self._authorization = self._current_authorization()
                self._asked = time.monotonic()
            return self._authorization

    def _current_authorization(self) -> dict[str, str]:
        for setting in self._configuration.auth_settings().values():
            value = setting["value"].strip()
            if not (value.isascii() and value.isprintable()):
                raise InputError(
                    f"The token for {self.host} has a line break or a stray character: copy it again."
                )
            return {"Authorization": value}
        return {}
