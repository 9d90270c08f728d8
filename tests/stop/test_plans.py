"""Plans from manifests: what goes, what is refused, and what the hash covers."""

import pytest

from dwx.fleet import Fleet
from dwx.stop import Action, Caller, Cause, Request, Stopper
from tests.unit.kit import NAMESPACE, a_pod, an_object, cluster_of

NAME = "ray-worker-1"
OF_USER_A = {"dwx/owner": "user-a"}
LABELS = {"type": NAME, **OF_USER_A}
PROTECTED = {"dwx/protected": "true"}
QUEUED = {"kueue.x-k8s.io/queue-name": "main"}


def preview(name, *manifests, action=Action.STOP, **request):
    stopper = Stopper(Fleet([cluster_of(*manifests)]))
    return stopper.preview(Request(action=action, namespace=NAMESPACE, name=name, **request))


def steps(result):
    assert result.ok, result.message
    return [step.description for step in result.plan.steps]


def ray(kind, name="train", labels=OF_USER_A, **fields):
    return an_object("ray.io/v1", kind, name, labels=labels, **fields)


def ray_pod(cluster, name="worker", **fields):
    labels = {"ray.io/cluster": cluster["metadata"]["name"], "ray.io/node-type": "worker"}
    return a_pod(name, labels, **{"owner": cluster} | fields)


def apps(kind, name, **fields):
    return an_object("apps/v1", kind, name, **fields)


def kueue_workload(job, **spec):
    return an_object("kueue.x-k8s.io/v1beta2", "Workload", "queued", owner=job, spec=spec)


def wrapper_around(*templates, **spec):
    components = [{"template": template} for template in templates]
    return an_object(
        "workload.codeflare.dev/v1beta2", "AppWrapper", "wrap", spec={"components": components, **spec}
    )


def test_a_label_only_cluster_loses_its_entrances_first_and_its_oldest_pod_last():
    old = a_pod("z-old", LABELS)
    old["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z"
    result = preview(
        NAME,
        old,
        a_pod("a-new", LABELS),
        a_pod("longer-name", {"type": "ray-worker-10"}),
        a_pod("elsewhere", LABELS, namespace="team-b"),
        an_object("v1", "Service", f"{NAME}-svc"),
        an_object("v1", "Service", "ray-worker-10-svc"),
        an_object("networking.istio.io/v1", "VirtualService", f"{NAME}-vs"),
    )
    assert steps(result) == [
        f"delete VirtualService {NAME}-vs",
        f"delete Service {NAME}-svc",
        "delete Pod a-new",
        "delete Pod z-old",
    ]
    assert result.plan.workload.id == result.plan.steps[-1].uid


@pytest.mark.parametrize(
    "controller",
    [
        *(apps(kind, "keeper") for kind in ("ReplicaSet", "StatefulSet", "DaemonSet")),
        an_object("batch/v1", "Job", "keeper"),
        an_object("v1", "ReplicationController", "keeper"),
    ],
    ids=lambda controller: controller["kind"],
)
def test_a_controller_goes_only_if_all_its_pods_are_the_clusters(controller):
    own, title = a_pod("own", LABELS, owner=controller), f"{controller['kind']} keeper"
    assert steps(preview(NAME, controller, own)) == [f"delete {title}"]
    shared = preview(NAME, controller, own, a_pod("web", {"app": "web"}, owner=controller))
    assert (shared.cause, shared.plan.steps) == (Cause.UNSUPPORTED, ())
    assert title in shared.message


def test_a_deployment_is_judged_by_the_pods_of_all_its_replica_sets():
    deployment = apps("Deployment", "workers")
    old, new = (apps("ReplicaSet", name, owner=deployment) for name in ("old", "new"))
    ours = (deployment, old, new, a_pod("a", LABELS, owner=old))
    assert steps(preview(NAME, *ours)) == ["delete Deployment workers"]
    assert (
        "Deployment workers also owns" in preview(NAME, *ours, a_pod("b", {"type": "x"}, owner=new)).message
    )


@pytest.mark.parametrize(("replicas", "more"), [(2, ["delete Deployment workers"]), (0, [])])
def test_a_deployment_that_still_waits_for_its_pods_goes_too(replicas, more):
    spec = {"replicas": replicas, "template": {"metadata": {"labels": LABELS}}}
    result = preview(NAME, apps("Deployment", "workers", spec=spec), a_pod("head", LABELS))
    assert steps(result) == [*more, "delete Pod head"]


def test_an_unknown_controller_is_named():
    pool = an_object("example.test/v1", "Pool", "shared")
    stateful = apps("StatefulSet", "workers", owner=pool)
    result = preview(NAME, stateful, a_pod("a", LABELS, owner=stateful))
    assert result.cause is Cause.UNSUPPORTED
    assert result.message.startswith("Pool shared would bring Pod a back")


def test_volumes_are_never_taken_along():
    spec = {"volumeClaimTemplates": [{}], "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    stateful = apps("StatefulSet", "workers", spec=spec)
    assert "delete its volumes" in preview(NAME, stateful, a_pod("a", LABELS, owner=stateful)).message


def test_a_pod_that_owns_the_workers_is_left_alone():
    notebook = a_pod("notebook")
    assert steps(preview(NAME, notebook, a_pod("a", LABELS, owner=notebook))) == ["delete Pod a"]


def test_a_member_that_owns_a_strangers_pod_is_refused():
    head = a_pod("head", LABELS)
    assert "Pod head also owns" in preview(NAME, head, a_pod("other", owner=head)).message


@pytest.mark.parametrize("kind", ["RayJob", "RayService"])
def test_the_outermost_kuberay_object_goes(kind):
    parent = ray(kind)
    cluster = ray("RayCluster", "train-abcde", owner=parent)
    manifests = parent, cluster, ray_pod(cluster)
    result = preview("train", *manifests)
    assert steps(result) == [f"delete {kind} train"]
    assert list(map(str, result.plan.dependents)) == ["RayCluster train-abcde", "Pod worker"]
    assert result.plan.must_type_name == (kind == "RayService")
    assert f"part of team-a/{kind}/train" in preview("train-abcde", *manifests).message


def test_a_pod_that_no_owner_reference_would_take_along_gets_a_step():
    cluster = ray("RayCluster")
    result = preview("train", cluster, ray_pod(cluster, owner=None))
    assert steps(result) == ["delete Pod worker", "delete RayCluster train"]


def test_a_borrowed_cluster_stays_and_its_borrowers_are_named():
    cluster = ray("RayCluster", "shared")
    job = ray("RayJob", spec={"clusterSelector": {"ray.io/cluster": "shared"}})
    manifests = cluster, ray_pod(cluster), job
    result = preview("train", *manifests)
    assert (steps(result), result.plan.dependents) == (["delete RayJob train"], ())
    assert preview("shared", *manifests).plan.warnings == (
        "RayJob train runs on this cluster, and loses it.",
    )


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        (
            {"annotations": {"argocd.argoproj.io/tracking-id": "ml:ray.io/RayJob:a/b"}},
            "Argo CD application ml ",
        ),
        ({"labels": {"kustomize.toolkit.fluxcd.io/name": "ml"}}, "Flux Kustomization ml "),
        ({"labels": {"helm.toolkit.fluxcd.io/name": "ml"}}, "Flux HelmRelease ml "),
        ({"owner": ray("RayCronJob", "nightly")}, "RayCronJob nightly will start another"),
        ({"owner": an_object("argoproj.io/v1alpha1", "Workflow", "run")}, "Workflow run controls"),
    ],
)
def test_what_would_bring_it_back_is_a_warning(fields, warning):
    result = preview("train", ray("RayJob", **fields))
    assert steps(result) == ["delete RayJob train"]
    assert [warning in each for each in result.plan.warnings] == [True]


@pytest.mark.parametrize("marked", ["Service", "Deployment", "ReplicaSet", "Pod"])
def test_a_mark_on_any_object_of_the_plan_protects(marked):
    deployment = apps("Deployment", "workers")
    replica_set = apps("ReplicaSet", "workers-1", owner=deployment)
    manifests = [an_object("v1", "Service", f"{NAME}-svc"), deployment, replica_set]
    manifests.append(a_pod("a", LABELS, owner=replica_set))
    next(each for each in manifests if each["kind"] == marked)["metadata"]["annotations"] = PROTECTED
    result = preview(NAME, *manifests)
    assert (result.cause, result.message.split()[0]) == (Cause.PROTECTED, marked)


def test_a_protected_cluster_can_be_resumed_but_not_suspended():
    running, suspended = (
        ray("RayCluster", annotations=PROTECTED, spec={"suspend": s}) for s in (False, True)
    )
    assert preview("train", running, action=Action.SUSPEND).cause is Cause.PROTECTED
    assert preview("train", suspended, action=Action.RESUME).ok


def test_one_labelled_pod_does_not_make_the_others_its_owners():
    result = preview(NAME, a_pod("a", LABELS), a_pod("b", {"type": NAME}))
    assert result.plan.owners == ("unknown", "user-a")
    cluster = ray("RayCluster")
    assert preview("train", cluster, ray_pod(cluster)).plan.owners == ("user-a",)


SERVICE = an_object("v1", "Service", f"{NAME}-svc")
STATEFUL = apps("StatefulSet", "more")


@pytest.mark.parametrize(
    ("now", "cause"),
    [
        ([SERVICE, a_pod("a", LABELS), a_pod("autoscaled", LABELS)], None),
        ([SERVICE, a_pod("b", LABELS)], None),
        ([a_pod("a", LABELS)], None),
        ([SERVICE, a_pod("a", LABELS), a_pod("b", LABELS | {"dwx/owner": "user-b"})], Cause.PLAN_CHANGED),
        ([SERVICE, STATEFUL, a_pod("a", LABELS, owner=STATEFUL)], Cause.PLAN_CHANGED),
        (
            [SERVICE | {"metadata": SERVICE["metadata"] | {"uid": "new"}}, a_pod("a", LABELS)],
            Cause.PLAN_CHANGED,
        ),
    ],
    ids=["more workers", "other workers", "half done", "another owner", "another kind", "a namesake"],
)
def test_the_hash_covers_kinds_and_owners(now, cause):
    agreed = preview(NAME, SERVICE, a_pod("a", LABELS)).plan.hash
    assert preview(NAME, *now, plan_hash=agreed).cause is cause


def test_a_hash_is_good_for_one_action_on_one_workload():
    manifests = ray("RayCluster"), ray("RayCluster", "other")
    agreed = preview("train", *manifests, action=Action.SUSPEND).plan.hash
    assert preview("train", *manifests, plan_hash=agreed).cause is Cause.PLAN_CHANGED
    assert preview("other", *manifests, action=Action.SUSPEND, plan_hash=agreed).cause is Cause.PLAN_CHANGED


TRANSIENT = {"shutdownAfterJobFinishes": True}
ENDED = ray("RayJob", status={"jobDeploymentStatus": "Complete"})
MANAGED = ray("RayCluster", labels=QUEUED)
WRAPPER = wrapper_around(ray("RayCluster"))


@pytest.mark.parametrize(
    ("manifests", "expected"),
    [
        ([ray("RayCluster")], "set spec.suspend to true on RayCluster train"),
        ([ray("RayService")], "set spec.suspend to true on RayService train"),
        ([ray("RayJob", spec=TRANSIENT)], "set spec.suspend to true on RayJob train"),
        ([ENDED, ray("RayCluster", "left", owner=ENDED)], "set spec.suspend to true on RayCluster left"),
        ([MANAGED, kueue_workload(MANAGED)], "set spec.active to false on Workload queued"),
        ([WRAPPER, ray("RayCluster", owner=WRAPPER)], "set spec.suspend to true on AppWrapper wrap"),
        (
            [WRAPPER, ray("RayCluster", owner=WRAPPER), kueue_workload(WRAPPER)],
            "set spec.active to false on Workload queued",
        ),
    ],
)
def test_suspend_uses_the_switch_that_works(manifests, expected):
    assert steps(preview("train", *manifests, action=Action.SUSPEND)) == [expected]
    plan = preview("train", *manifests).plan
    assert (plan.why_not_suspend, plan.why_not_resume.endswith("is not suspended.")) == ("", True)


@pytest.mark.parametrize(
    ("name", "manifests", "why"),
    [
        (NAME, [a_pod("a", LABELS)], "only pods"),
        ("train", [ray("RayJob")], "lacks shutdownAfterJobFinishes"),
        ("train", [ray("RayJob", spec=TRANSIENT | {"clusterSelector": {"ray.io/cluster": "c"}})], "borrows"),
        (
            "train",
            [ray("RayJob", spec=TRANSIENT, status={"jobDeploymentStatus": "Waiting"})],
            "waits for a job",
        ),
        ("train", [ENDED], "has ended"),
        ("train", [ray("RayCluster", spec={"managedBy": "example.test/other"})], "managed by example.test"),
        ("train", [MANAGED, kueue_workload(ray("RayCluster", "other"))], "Kueue has made no Workload"),
    ],
)
def test_a_suspension_that_would_not_work_says_why(name, manifests, why):
    result = preview(name, *manifests, action=Action.SUSPEND)
    assert (result.cause, result.plan.steps) == (Cause.UNSUPPORTED, ())
    assert why in result.message
    assert preview(name, *manifests).plan.why_not_suspend == result.message


def test_resume_undoes_the_switch():
    resumed = preview("train", ray("RayCluster", spec={"suspend": True}), action=Action.RESUME)
    assert steps(resumed) == ["set spec.suspend to false on RayCluster train"]
    queued = preview("train", MANAGED, kueue_workload(MANAGED, active=False), action=Action.RESUME)
    assert steps(queued) == ["set spec.active to true on Workload queued"]


def test_a_wrapped_cluster_goes_through_its_wrapper():
    wrapper = wrapper_around(ray("RayCluster"), an_object("v1", "ConfigMap", "settings"))
    result = preview("train", wrapper, ray("RayCluster", owner=wrapper))
    assert steps(result) == ["delete AppWrapper wrap"]
    assert list(map(str, result.plan.dependents)) == ["ConfigMap settings", "RayCluster train"]


def test_a_suspended_wrapper_that_has_made_nothing_can_be_resumed_or_stopped():
    wrapper = wrapper_around(ray("RayCluster"), suspend=True)
    assert steps(preview("train", wrapper, action=Action.RESUME)) == [
        "set spec.suspend to false on AppWrapper wrap"
    ]
    assert steps(preview("train", wrapper)) == ["delete AppWrapper wrap"]


@pytest.mark.parametrize("action", [Action.STOP, Action.SUSPEND])
@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (ray("RayCluster", "other"), Cause.UNSUPPORTED),
        (an_object("v1", "PersistentVolumeClaim", "other"), Cause.UNSUPPORTED),
        (an_object("v1", "Secret", "other", annotations=PROTECTED), Cause.PROTECTED),
    ],
)
def test_a_wrapper_that_holds_more_is_refused(other, cause, action):
    wrapper = wrapper_around(other, ray("RayCluster"))
    result = preview("train", wrapper, ray("RayCluster", owner=wrapper), action=action)
    assert result.cause is cause
    assert f"{other['kind']} other" in result.message


def test_only_ray_can_be_stopped():
    labels = {"app": "dask", "dask.org/cluster-name": "etl", "dask.org/component": "worker"}
    dask, namesake = a_pod("a", labels), ray("RayCluster", "etl")
    assert "stops only Ray" in preview("etl", dask).message
    assert steps(preview("etl", dask, namesake)) == ["delete RayCluster etl"]
    assert preview("etl", dask, namesake, ray_implied=False).cause is Cause.AMBIGUOUS


@pytest.mark.parametrize("name", ["ray-worker", "ray-worker-*", f"{NAME},app=x", f"../{NAME}", NAME.upper()])
def test_a_name_is_never_a_pattern(name):
    assert preview(name, a_pod("a", LABELS)).cause is Cause.NOT_FOUND


@pytest.mark.parametrize("namespace", ["", "..", "team-a/pods", "team-a\n", "a" * 64])
def test_a_bad_namespace_is_refused(namespace):
    stopper = Stopper(Fleet([cluster_of(a_pod("a", LABELS))]))
    assert stopper.preview(Request(namespace=namespace, name=NAME)).cause is Cause.INVALID


def test_namesakes_of_two_kinds_need_the_kind_or_the_id():
    job, cluster = ray("RayJob"), ray("RayCluster")
    assert preview("train", job, cluster).cause is Cause.AMBIGUOUS
    assert steps(preview("train", job, cluster, kind="rayjob")) == ["delete RayJob train"]
    assert steps(preview("train", job, cluster, id=job["metadata"]["uid"])) == ["delete RayJob train"]
    assert preview("train", job, id="that-of-an-earlier-one").cause is Cause.REPLACED


def test_files_cannot_be_changed():
    stopper = Stopper(Fleet([cluster_of(ray("RayCluster"))]))
    assert (
        stopper.attempt(Request(namespace=NAMESPACE, name="train"), Caller("user-a")).cause is Cause.INVALID
    )
