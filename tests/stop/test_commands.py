"""`dwx stop`, `suspend` and `resume`, run as users run them."""

import json
import signal
import sys

import pytest

from dwx.stop import Caller, Request
from tests.stop.clusters import NAME, left_in, run_label_only
from tests.support.dwx import run_dwx
from tests.support.manifests import pod, ray_cluster

# The real command, which gets SIGKILL as soon as Kubernetes has accepted its nth deletion.
KILLED_HALFWAY = """
import itertools, os, signal, sys
from dwx.cli import main
from dwx.kube.writes import LiveWriter

delete, deletions, last = LiveWriter.delete, itertools.count(1), int(sys.argv.pop(1))

def delete_then_die(self, ref, uid, *, dry_run):
    delete(self, ref, uid, dry_run=dry_run)
    if not dry_run and next(deletions) == last:
        os.kill(os.getpid(), signal.SIGKILL)

LiveWriter.delete = delete_then_die
main()
"""


@pytest.fixture
def dwx(control_plane, kube):
    def run(action, name, *flags, user="admin", **options):
        kubeconfig = control_plane.kubeconfig(user)
        return run_dwx(action, f"{kube.namespace}/{name}", "--kubeconfig", kubeconfig, *flags, **options)

    return run


def audit_lines(finished):
    return [json.loads(line) for line in finished.stderr.splitlines() if line.startswith("{")]


def test_it_shows_the_plan_and_asks_first(kube, dwx):
    run_label_only(kube)
    for answer, said in (("n\n", "Nothing was changed"), ("", "add --yes")):
        declined = dwx("stop", NAME, stdin=answer)
        assert (declined.returncode, len(left_in(kube))) == (1, 4)
        assert f"delete Service {NAME}-svc" in declined.stdout
        assert said in declined.stderr

    agreed = dwx("stop", NAME, stdin="y\n")
    assert (agreed.returncode, left_in(kube)) == (0, [])
    assert [(line["user"], line["outcome"]) for line in audit_lines(agreed)] == [("admin", "success")]


def test_a_ray_service_needs_its_name_typed(kube, dwx):
    service = kube.apply({"apiVersion": "ray.io/v1", "kind": "RayService", "metadata": {"name": "serve"}})
    assert (dwx("stop", "serve", stdin="y\n").returncode, kube.refresh(service)) == (1, service)
    assert (dwx("stop", "serve", stdin="serve\n").returncode, kube.refresh(service)) == (0, None)


def test_rights_to_one_namespace_are_enough(kube, dwx):
    kube.grant("user-a", ["list"], ["pods"])
    kube.grant("user-a", ["list", "patch"], ["rayclusters.ray.io"])
    cluster = kube.apply(ray_cluster("train"))
    for action, suspended in (("suspend", True), ("resume", False)):
        assert dwx(action, "train", "--yes", user="user-a").returncode == 0
        assert kube.refresh(cluster)["spec"]["suspend"] is suspended
    denied = dwx("stop", "train", user="user-a")
    assert (denied.returncode, [line["outcome"] for line in audit_lines(denied)]) == (1, ["denied"])
    assert 'User "user-a" cannot delete resource "rayclusters"' in denied.stderr


def test_files_allow_a_dry_run_only(tmp_path):
    path = tmp_path / "cluster.json"
    namesake = ray_cluster(NAME)
    path.write_text(json.dumps([pod("a", {"type": NAME, "dwx/owner": "\x1b[2J"}), namesake]))
    planned = run_dwx("stop", f"default/Pods/{NAME}", "-f", path, "--dry-run")
    assert (planned.returncode, "delete Pod a" in planned.stdout) == (0, True)
    assert "\x1b" not in planned.stdout + planned.stderr
    assert run_dwx("stop", f"default/Pods/{NAME}", "-f", path, "--yes").returncode == 2
    ambiguous = run_dwx("stop", f"default/{NAME}", "-f", path, "--dry-run")
    assert (ambiguous.returncode, f"default/RayCluster/{NAME}" in ambiguous.stderr) == (2, True)


@pytest.mark.parametrize("deletions", [1, 2, 4])
def test_a_stop_that_is_killed_halfway_can_be_repeated(control_plane, kube, dwx, stopper_as, deletions):
    run_label_only(kube, workers=5)
    stopper, request = stopper_as(control_plane), {"namespace": kube.namespace, "name": NAME}
    plan = stopper.preview(Request(**request)).plan

    killed = dwx("stop", NAME, "--yes", program=(sys.executable, "-c", KILLED_HALFWAY, str(deletions)))

    assert killed.returncode == -signal.SIGKILL
    assert 0 < len(left_in(kube)) <= 7 - deletions
    assert [event["reason"] for event in kube.list("events")] == ["StopRequested"]
    assert stopper.attempt(Request(**request, id=plan.workload.id, plan_hash=plan.hash), Caller("admin")).ok
    assert left_in(kube) == []
