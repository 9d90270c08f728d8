"""Finding a cluster and logging in to it, by kubectl's rules."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dwx.documents import expand_home, read_mapping
from dwx.errors import DwxError, InputError, did_you_mean

_SECTIONS = {"clusters": "cluster", "users": "user", "contexts": "context"}
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


@dataclass(frozen=True)
class Credentials:
    """Where the login comes from. It is read anew each time, since tokens and certificates rotate."""

    kubeconfig: str = ""
    context: str = ""

    @property
    def in_cluster(self) -> bool:
        named = self.kubeconfig or self.context or any(map(os.path.isfile, self._paths()))
        return not named and "KUBERNETES_SERVICE_HOST" in os.environ

    def load(self) -> Any:
        """A `kubernetes.client.Configuration`."""
        # Importing the client takes a second, which `dwx --help` and reading files should not pay.
        from kubernetes import client, config

        configuration = client.Configuration()
        if self.in_cluster:
            try:
                config.load_incluster_config(configuration)
            except (config.ConfigException, OSError) as error:
                raise InputError(
                    f"The pod's service account cannot be used ({str(error).rstrip('.')}): "
                    "set automountServiceAccountToken to true."
                ) from None
            return configuration
        merged, context = self._read()
        _log_in(merged, context, configuration)
        return configuration

    def pinned(self) -> "Credentials":
        """With the context named, so that `kubectl config use-context` cannot move dwx to another cluster."""
        return self if self.in_cluster or self.context else replace(self, context=self._read()[1])

    def current_context(self) -> dict[str, Any]:
        """The context's `name`, with its `cluster`, `user` and `namespace` where set."""
        merged, context = self._read()
        return {**merged["contexts"][context], "name": context}

    def _paths(self) -> list[Path]:
        listed = self.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
        return [expand_home(path) for path in listed.split(os.pathsep) if path]

    def _read(self) -> tuple[dict[str, Any], str]:
        paths = self._paths()
        where = ", ".join(map(str, paths))
        # Unlike pathlib, os.path does not raise for a folder that may not be entered.
        found = list(filter(os.path.exists, paths))
        if not found:
            raise InputError(
                f"There is no kubeconfig at {where}: name one with --kubeconfig or KUBECONFIG, "
                "read files with --from-file, or try `dwx demo`."
            )
        merged, current = _merge(found)
        context = self.context or current
        known = ", ".join(merged["contexts"]) or "none"
        if not context:
            raise InputError(f"{where} has no current context: choose one with --context (it has: {known}).")
        if context not in merged["contexts"]:
            hint = did_you_mean(context, merged["contexts"])
            raise InputError(f"{where} has no context {context!r} (it has: {known}).{hint}")
        if not merged["clusters"].get(merged["contexts"][context].get("cluster"), {}).get("server"):
            raise InputError(f"The context {context!r} in {where} names no cluster with a server: add one.")
        return merged, context


def _merge(paths: list[Path]) -> tuple[dict[str, Any], str]:
    """As in kubectl, and unlike in the Python client, the first file to set a value wins."""
    merged: dict[str, Any] = {section: {} for section in _SECTIONS}
    current = ""
    for path in paths:
        content = read_mapping(path)
        current = current or str(content.get("current-context") or "")
        try:
            for section, key in _SECTIONS.items():
                for entry in content.get(section) or ():
                    merged[section].setdefault(
                        str(entry["name"]), _anchored(entry.get(key) or {}, path.parent)
                    )
        except (TypeError, KeyError, AttributeError, ValueError):
            raise InputError(f"{path} is no kubeconfig: check it with `kubectl config view`.") from None
    return merged, current


def _anchored(entry: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A relative path counts from the file that holds it."""
    entry = entry | {key: str(folder.absolute() / entry[key]) for key in _FILE_KEYS if entry.get(key)}
    if isinstance(server := entry.get("server"), str) and server and "://" not in server:
        entry["server"] = f"https://{server}"  # The transport would take it for http, and expose the token.
    if os.sep in (command := (entry.get("exec") or {}).get("command", "")):
        entry["exec"] = entry["exec"] | {"command": str(folder.absolute() / command)}
    return entry


def _log_in(merged: dict[str, Any], context: str, configuration: Any) -> None:
    from kubernetes.config.kube_config import KubeConfigLoader

    document = {
        section: [{"name": name, key: value} for name, value in merged[section].items()]
        for section, key in _SECTIONS.items()
    }
    try:
        with _complaints_of_loader() as complaints:
            KubeConfigLoader(document, context, config_base_path=str(Path.cwd())).load_and_set(configuration)
    except Exception as error:  # The loader lets through whatever its parts raise.
        raise InputError(f"The context {context!r} cannot be used: {str(error).rstrip('.')}.") from None
    plugin = merged["users"].get(merged["contexts"][context].get("user"), {}).get("exec")
    # The loader only logs a plugin's failure, and would go on without credentials.
    if plugin and not (configuration.api_key or configuration.cert_file):
        cause = " ".join(" ".join(complaints).removeprefix("exec: ").split())[:300]
        raise DwxError(
            f"The login plugin {plugin.get('command')!r} of context {context!r} gave no credentials "
            f"({cause}): check that it is installed, and log in again."
        )


@contextmanager
def _complaints_of_loader() -> Iterator[list[str]]:
    """Collects what this thread sends to the root logger, in place of logging it."""
    complaints: list[str] = []
    thread = threading.get_ident()

    def collect(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            complaints.append(record.getMessage())
        return record.thread != thread

    logging.root.addFilter(collect)
    try:
        yield complaints
    finally:
        logging.root.removeFilter(collect)
