"""Requests to one API server. Every failure becomes one sentence that says what to do."""

import json
import ssl
import threading
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from urllib3 import BaseHTTPResponse

from dwx import __version__
from dwx.errors import DwxError
from dwx.kube.credentials import Credentials
from dwx.model.objects import Kind, Object

CONNECT_TIMEOUT = 5.0
READ_TIMEOUT = 60.0
_RELOAD_PAUSE = 2.0
_CONNECTIONS = 256

TRANSPORT_ERRORS = (urllib3.exceptions.HTTPError, OSError)


class KubeError(DwxError):
    """`status` is the HTTP status, or 0 when there was no answer."""

    def __init__(self, message: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


def path_of(kind: Kind[Object], version: str, namespace: str = "", name: str = "") -> str:
    parts = ["apis", kind.group, version] if kind.group else ["api", version]
    parts += ["namespaces", namespace] if namespace else []
    parts += [kind.plural, name] if name else [kind.plural]
    if {".", ".."} & set(parts):
        raise KubeError(f"{namespace}/{name} is no name that Kubernetes allows.", 400)
    return "/" + "/".join(quote(part, safe="") for part in parts)


class Client:
    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials
        self._lock = threading.Lock()
        self._load()

    @property
    def host(self) -> str:
        return str(self._configuration.host)

    def get(
        self, path: str, query: Mapping[str, Any] | None = None, *, timeout: float = READ_TIMEOUT
    ) -> bytes:
        return self._read(self.open("GET", path, query, timeout=timeout))

    def send(
        self,
        method: str,
        path: str,
        body: Any = None,
        query: Mapping[str, Any] | None = None,
        *,
        content_type: str = "application/json",
        timeout: float = READ_TIMEOUT,
    ) -> Any:
        """A request with a JSON body and a JSON answer."""
        response = self.open(method, path, query, body, content_type=content_type, timeout=timeout)
        try:
            return json.loads(self._read(response))
        except ValueError:
            raise self.not_kubernetes() from None

    def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        body: Any = None,
        *,
        content_type: str = "application/json",
        timeout: float = READ_TIMEOUT,
    ) -> BaseHTTPResponse:
        """A successful response whose body is still to be read."""
        url = f"{self.host}{path}?{urlencode(query)}" if query else f"{self.host}{path}"
        for first_try in (True, False):
            started = time.monotonic()
            try:
                response: BaseHTTPResponse = self._pool.urlopen(
                    method,
                    url,
                    body=None if body is None else json.dumps(body).encode(),
                    headers={**self._headers(), "Content-Type": content_type},
                    timeout=urllib3.Timeout(connect=CONNECT_TIMEOUT, read=timeout),
                    preload_content=False,
                    retries=False,
                    redirect=False,
                )
            except TRANSPORT_ERRORS as error:
                raise self.explain(error) from None
            if response.status < 300:
                return response
            refusal = self._refusal(response)
            if not (first_try and response.status == 401 and self._reload(started)):
                break
        raise refusal

    def explain(self, error: Exception) -> KubeError:
        cause = error.args[0] if isinstance(error, urllib3.exceptions.SSLError) and error.args else error
        server = f"The Kubernetes API at {self.host}"
        if isinstance(cause, ssl.SSLCertVerificationError):
            fix = "check the kubeconfig's certificate-authority"
            return KubeError(
                f"{server} has a certificate that cannot be trusted ({cause.verify_message}): {fix}."
            )
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError):
            fix = "check the kubeconfig's server address and client certificate"
            return KubeError(f"{server} failed the TLS handshake ({cause.reason}): {fix}.")
        if isinstance(error, urllib3.exceptions.NameResolutionError):
            what = "has a name that does not resolve"
        elif isinstance(error.__cause__, ConnectionRefusedError):
            what = "refused the connection"
        elif isinstance(error, urllib3.exceptions.NewConnectionError):
            what = "cannot be reached"
        elif isinstance(error, urllib3.exceptions.TimeoutError | TimeoutError):
            what = "did not answer in time"
        else:
            what = "dropped the connection"
        return KubeError(f"{server} {what}: check that the cluster is up and reachable from here.")

    def not_kubernetes(self) -> KubeError:
        return KubeError(
            f"{self.host} gave an answer that dwx cannot read: check that it is a Kubernetes API."
        )

    def _read(self, response: BaseHTTPResponse) -> bytes:
        try:
            return response.read()
        except TRANSPORT_ERRORS as error:
            raise self.explain(error) from None
        finally:
            response.release_conn()

    def _refusal(self, response: BaseHTTPResponse) -> KubeError:
        text = self._read(response).decode(errors="replace")
        if response.status == 401:
            return KubeError(
                f"The Kubernetes API at {self.host} rejected the login, perhaps as expired: log in again.",
                401,
            )
        try:
            message = str(json.loads(text)["message"])
        except (ValueError, KeyError, TypeError):
            message = " ".join(text.split())[:200]
        pause = response.headers.get("Retry-After", "")
        return KubeError(
            f"Kubernetes answered {response.status}: {message.rstrip('.')}.",
            response.status,
            float(pause) if pause.isdecimal() else 0,
        )

    def _headers(self) -> dict[str, str]:
        headers = {
            "Accept": "application/json",
            "Accept-Encoding": "gzip",
            "User-Agent": f"dwx/{__version__}",
        }
        with self._lock:  # Asking for the token may run a login plugin, and once is enough.
            for setting in self._configuration.auth_settings().values():
                headers["Authorization"] = setting["value"].strip()
        return headers

    def _load(self) -> None:
        from kubernetes.client.rest import RESTClientObject

        self._loaded = time.monotonic()
        configuration = self.credentials.load()
        configuration.connection_pool_maxsize = _CONNECTIONS
        self._configuration, self._pool = configuration, RESTClientObject(configuration).pool_manager

    def _reload(self, request_started: float) -> bool:
        """Reads the credentials again after a 401. Says whether a second try could go differently."""
        with self._lock:
            if self._loaded > request_started:
                return True
            if time.monotonic() - self._loaded < _RELOAD_PAUSE:
                return False
            try:
                self._load()
            except DwxError as error:
                raise KubeError(str(error), 401) from None
            return True
