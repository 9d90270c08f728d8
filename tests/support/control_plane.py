"""A real Kubernetes control plane on loopback, without kubelets."""

import base64
import secrets
import shutil
import tempfile
from pathlib import Path

import yaml

from tests.support.certificates import Authority
from tests.support.kube import Kube
from tests.support.process import Process, Running, answers, free_port
from tests.support.tools import tool
from tests.support.waiting import eventually

# Each user's groups. Only admin has any rights until a test grants them.
USERS = {
    "admin": ["system:masters"],
    "user-a": ["team-a"],
    "user-b": ["team-b"],
    "user-c": ["team-a", "team-b"],
}
# Without these, pods need no ServiceAccount, new nodes get no taint, and no webhook is ever dialled.
_DISABLED_ADMISSION = (
    "ServiceAccount,TaintNodesByCondition,MutatingAdmissionWebhook,ValidatingAdmissionWebhook"
)


class ControlPlane(Running):
    """etcd and kube-apiserver, and on request the controller manager and the scheduler.

        with ControlPlane(controllers=True, scheduler=True) as plane:
            plane.admin.apply(manifest)

    `apiserver_flags` add to or replace the defaults, as in {"watch-cache": "false"}.
    """

    def __init__(self, *, controllers=False, scheduler=False, apiserver_flags=None):
        self.directory = Path(tempfile.mkdtemp(prefix="dwx-control-plane-"))
        self.authority = Authority(self.directory / "pki")
        self.ca_file = self.authority.certificate
        self.tokens = {user: secrets.token_hex(16) for user in USERS}
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.admin = self.client()

        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.etcd_data = self.directory / "etcd"
        self.etcd = self._process("etcd", self._etcd_flags())
        self.apiserver = self._process("kube-apiserver", self._apiserver_flags() | (apiserver_flags or {}))
        self._components = []
        if controllers:
            # The node lifecycle controller would declare the fake nodes lost.
            self._add_component("kube-controller-manager", {"controllers": "*,-node-lifecycle-controller"})
        if scheduler:
            self._add_component("kube-scheduler", {})

    def start(self):
        self.start_etcd()
        self.start_apiserver()
        for component in self._components:
            component.start()
        return self

    def start_etcd(self):
        self.etcd.start().wait_until(lambda: answers(f"{self.etcd_url}/health"), timeout=300)

    def start_apiserver(self):
        self.apiserver.start()
        self.apiserver.wait_until(lambda: answers(f"{self.url}/readyz", self.admin.pool), timeout=600)
        eventually(lambda: self.admin.get("namespaces", "default"))

    def stop(self):
        for process in [*self._components, self.apiserver]:
            process.kill()
        self.etcd.stop()
        shutil.rmtree(self.directory, ignore_errors=True)

    def client(self, user="admin", *, token=None, namespace="default"):
        return Kube(self.url, self.ca_file, token or self.tokens[user], namespace)

    def kubeconfig(self, user="admin", *, token=None, credentials=None, server=None, name="test"):
        """The path of a new kubeconfig for a user, a token, or any `credentials` (a kubeconfig's `user`)."""
        cluster = {
            "server": server or self.url,
            "certificate-authority-data": base64.b64encode(self.ca_file.read_bytes()).decode(),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": credentials or {"token": token or self.tokens[user]}}],
        }
        path = self.directory / f"{secrets.token_hex(4)}.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))
        return path

    def _process(self, name, flags):
        command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
        return Process(command, self.directory / f"{name}.log")

    def _add_component(self, name, flags):
        common = {"kubeconfig": self.kubeconfig(), "leader-elect": "false", "secure-port": 0}
        self._components.append(self._process(name, common | flags))

    def _etcd_flags(self):
        peer_url = f"http://127.0.0.1:{free_port()}"
        return {
            "data-dir": self.etcd_data,
            "listen-client-urls": self.etcd_url,
            "advertise-client-urls": self.etcd_url,
            "listen-peer-urls": peer_url,
            "initial-advertise-peer-urls": peer_url,
            "initial-cluster": f"default={peer_url}",
            "unsafe-no-fsync": "true",
            "heartbeat-interval": 20,
            "election-timeout": 200,
        }

    def _apiserver_flags(self):
        certificate, key = self.authority.issue("kube-apiserver")
        _, signing_key = self.authority.issue("service-accounts")
        token_file = self.directory / "tokens.csv"
        token_file.write_text(
            "".join(f'{self.tokens[u]},{u},{u},"{",".join(groups)}"\n' for u, groups in USERS.items())
        )
        return {
            "etcd-servers": self.etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": certificate,
            "tls-private-key-file": key,
            "client-ca-file": self.ca_file,
            "token-auth-file": token_file,
            "authorization-mode": "RBAC",
            "service-account-key-file": signing_key,
            "service-account-signing-key-file": signing_key,
            "service-account-issuer": self.url,
            # Even a Service's address is on loopback.
            "service-cluster-ip-range": "127.96.0.0/16",
            "disable-admission-plugins": _DISABLED_ADMISSION,
            "enable-priority-and-fairness": "false",
            "allow-privileged": "true",
        }
