"""Faults of the real API server and etcd. The `scene` fixture checks the recovery after each."""

import shutil

from tests.support.crds import install_crds, minimal_crd, remove_crds
from tests.support.manifests import ray_cluster
from tests.support.process import free_port
from tests.support.waiting import eventually


def test_an_api_server_restart(scene):
    scene.plane.apiserver.kill()
    try:
        eventually(lambda: (scene.state("pods"), scene.up()), equals=("stale", 0))
    finally:
        scene.plane.start_apiserver()

    scene.assert_right_or_stale()


def test_an_etcd_restart(scene):
    scene.plane.restart_etcd()

    marker = eventually(scene.add_marker)
    eventually(lambda: scene.shows(marker))


def test_etcd_is_restored_from_a_backup(scene, tmp_path):
    plane = scene.plane
    scene.churn.stop()
    shutil.copytree(plane.etcd_data, tmp_path / "backup", ignore=shutil.ignore_patterns("*.tmp"))
    lost = scene.add_marker()
    # Far more revisions than a starting API server writes, so that dwx's version lies in the future.
    for number in range(200):
        scene.kube.patch(lost, {"metadata": {"labels": {"revision": str(number)}}})
    last = scene.add_marker()
    eventually(lambda: scene.shows(last))

    plane.apiserver.kill()
    plane.etcd.kill()
    shutil.rmtree(plane.etcd_data)
    shutil.copytree(tmp_path / "backup", plane.etcd_data)
    plane.start()

    eventually(lambda: not scene.shows(lost))


def test_a_right_is_taken_away_and_given_back(scene):
    said_before = len(scene.dwx.log)
    others = scene.kube.grant("user-a", ["list", "watch"], ["pods", "rayjobs.ray.io"], cluster_wide=True)
    scene.kube.delete(scene.binding)

    eventually(lambda: scene.state("rayclusters.ray.io"), equals="forbidden")
    eventually(lambda: scene.dwx.metrics().select("dwx_workload_workers_desired"), equals=[])
    marker = scene.add_marker()
    eventually(lambda: scene.shows(marker))
    assert scene.dwx.log[said_before:].count("Forbidden to list rayclusters.ray.io") == 1

    scene.binding = scene.kube.grant("user-a", ["list", "watch"], ["*.*"], cluster_wide=True)
    scene.kube.delete(others)


def test_a_crd_is_removed_and_reinstalled(scene):
    remove_crds(scene.kube, [scene.kube.get("customresourcedefinitions", "rayclusters.ray.io")])
    eventually(lambda: scene.state("rayclusters.ray.io"), equals="absent")
    assert scene.dwx.metrics().select("dwx_workload_workers_desired") == []

    install_crds(scene.kube, "kuberay")
    scene.kube.apply(ray_cluster("reinstalled"))


def test_a_malformed_object_costs_only_its_own_value(scene):
    def unreadable():
        return scene.dwx.metrics().value("dwx_exporter_unreadable_objects", resource="rayclusters.ray.io")

    cluster = scene.kube.apply(ray_cluster("malformed", workers=3, memory="lots"))

    eventually(unreadable, equals=1)
    samples = scene.dwx.metrics().select(workload="malformed")
    assert samples.value("dwx_workload_workers_desired") == 3
    assert samples.value("dwx_workload_worker_memory_bytes") is None

    scene.kube.delete(cluster)
    eventually(lambda: not unreadable())


def test_a_failing_conversion_webhook_leaves_the_other_resources_working(scene):
    # Stored in a version that dwx does not know, a RayService can reach it only through the webhook.
    crd = scene.kube.apply(minimal_crd("ray.io", ["v9", "v1"], "RayService"))
    service = {"apiVersion": "ray.io/v9", "kind": "RayService", "metadata": {"name": "serve"}, "spec": {}}
    eventually(lambda: scene.kube.apply(service))
    eventually(lambda: scene.dwx.metrics().select("dwx_workload_info", workload="serve"))

    webhook = {
        "clientConfig": {"url": f"https://127.0.0.1:{free_port()}"},
        "conversionReviewVersions": ["v1"],
    }
    scene.kube.patch(crd, {"spec": {"conversion": {"strategy": "Webhook", "webhook": webhook}}})

    eventually(lambda: scene.state("rayservices.ray.io"), equals="stale")
    marker = scene.add_marker()
    eventually(lambda: scene.shows(marker))

    scene.kube.patch(crd, {"spec": {"conversion": {"strategy": "None", "webhook": None}}})
    eventually(lambda: scene.state("rayservices.ray.io"), equals="current")
