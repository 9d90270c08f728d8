import ast
import json

import pytest
import yaml

from tests.check.scene import (
    GPU,
    NODES,
    QUEUE_LABEL,
    TAINT,
    TOLERATED,
    container,
    default_pool,
    manifest,
    policy,
    queues,
    ray_spec,
    template,
    torch,
)
from tests.support.kubelet import node
from tests.support.tools import UPSTREAM
from tests.unit.kit import a_pod, an_object, invoke

ON_GPUS = template(gpus=4, **TOLERATED)
UNTOLERATED = template(gpus=1, nodeSelector={"pool": "gpu"})
BUSY = [a_pod(f"busy-{n}", node=f"gpu-{n}", spec=ON_GPUS["spec"], namespace="team-b") for n in (1, 2)]


@pytest.fixture
def run(tmp_path):
    def run(manifests, *flags, cluster=(), nodes=NODES, config=None):
        files = {
            "job": manifests if isinstance(manifests, list) else [manifests],
            "cluster": [*nodes, *cluster],
            "config": [config or {}],
        }
        for name, documents in files.items():
            (tmp_path / name).write_text(yaml.safe_dump_all(json.loads(json.dumps(documents))))
        return invoke(
            "check",
            tmp_path / "job",
            "-f",
            tmp_path / "cluster",
            "-n",
            "team-a",
            "--config",
            tmp_path / "config",
            *flags,
        )

    return run


@pytest.fixture
def check(run):
    def check(*arguments, **options):
        result = run(*arguments, "-o", "json", **options)
        [report] = json.loads(result.stdout)["results"]
        assert result.exit_code == (report["verdict"] == "never")
        return report

    return check


def job(pod, queue="", **spec):
    return manifest("batch/v1", "Job", {"template": pod, **spec}, queue)


def job_set_spec(pod):
    return {"replicatedJobs": [{"name": "node", "template": {"spec": {"template": pod}}}]}


def replicas(kind, key, pod):
    return manifest("kubeflow.org/v1", kind, {key: {"Worker": {"template": pod}}})


def experiment(trial):
    return manifest("kubeflow.org/v1beta1", "Experiment", {"trialTemplate": {"trialSpec": trial}})


def wrapper(*templates, queue=""):
    return manifest(
        "workload.codeflare.dev/v1beta2",
        "AppWrapper",
        {"components": [{"template": each} for each in templates]},
        queue,
    )


def workflow(*templates, **spec):
    steps = [
        [{"name": each["name"], "template": each["name"]}] for each in templates if each["name"] != "unused"
    ]
    return manifest(
        "argoproj.io/v1alpha1",
        "Workflow",
        {"entrypoint": "main", "templates": [{"name": "main", "steps": steps}, *templates], **spec},
    )


def placed(pod):
    """A pod's fields, for the kinds that take them without its containers."""
    return {key: value for key, value in pod["spec"].items() if key in ("nodeSelector", "tolerations")}


def train_job(pod):
    runtime = manifest(
        "trainer.kubeflow.org/v1alpha1",
        "ClusterTrainingRuntime",
        {"template": {"spec": job_set_spec(template())}},
        name="r",
    )
    spec = {
        "runtimeRef": {"name": "r"},
        "trainer": {"resourcesPerNode": {"limits": {GPU: 1}}},
        "runtimePatches": [
            {"trainingRuntimeSpec": {"template": {"spec": job_set_spec({"spec": placed(pod)})}}}
        ],
    }
    return [runtime, manifest("trainer.kubeflow.org/v1alpha1", "TrainJob", spec)]


DASK = "kubernetes.dask.org/v1"
KINDS = {
    "RayCluster": lambda pod: manifest("ray.io/v1", "RayCluster", ray_spec(pod)),
    "RayJob": lambda pod: manifest("ray.io/v1", "RayJob", {"rayClusterSpec": ray_spec(pod)}),
    "RayService": lambda pod: manifest("ray.io/v1", "RayService", {"rayClusterConfig": ray_spec(pod)}),
    "DaskCluster": lambda pod: manifest(DASK, "DaskCluster", {"worker": pod, "scheduler": template()}),
    "DaskJob": lambda pod: manifest(
        DASK, "DaskJob", {"job": pod, "cluster": {"spec": {"worker": template(), "scheduler": template()}}}
    ),
    "PyTorchJob": torch,
    "TFJob": lambda pod: replicas("TFJob", "tfReplicaSpecs", pod),
    "MPIJob": lambda pod: replicas("MPIJob", "mpiReplicaSpecs", pod),
    "XGBoostJob": lambda pod: replicas("XGBoostJob", "xgbReplicaSpecs", pod),
    "PaddleJob": lambda pod: replicas("PaddleJob", "paddleReplicaSpecs", pod),
    "JAXJob": lambda pod: replicas("JAXJob", "jaxReplicaSpecs", pod),
    "TrainJob": train_job,
    "JobSet": lambda pod: manifest("jobset.x-k8s.io/v1alpha2", "JobSet", job_set_spec(pod)),
    "LeaderWorkerSet": lambda pod: manifest(
        "leaderworkerset.x-k8s.io/v1",
        "LeaderWorkerSet",
        {"leaderWorkerTemplate": {"size": 2, "workerTemplate": pod}},
    ),
    "Experiment of Jobs": lambda pod: experiment(job(pod)),
    "Experiment of PyTorchJobs": lambda pod: experiment(torch(pod)),
    "SparkApplication": lambda pod: manifest(
        "sparkoperator.k8s.io/v1beta2", "SparkApplication", {"executor": placed(pod)}
    ),
    "Notebook": lambda pod: manifest("kubeflow.org/v1", "Notebook", {"template": pod}),
    "Workflow": lambda pod: workflow({"name": "train", "container": container(gpus=1), **placed(pod)}),
    "Workflow, for all steps": lambda pod: workflow(
        {"name": "train", "script": container(gpus=1)}, **placed(pod)
    ),
    "Workflow that submits": lambda pod: workflow(
        {"name": "s", "resource": {"action": "create", "manifest": json.dumps(torch(pod))}}
    ),
    "InferenceService": lambda pod: manifest(
        "serving.kserve.io/v1beta1",
        "InferenceService",
        {"predictor": {"minReplicas": 0, "model": container(gpus=1), **placed(pod)}},
    ),
    "AppWrapper": lambda pod: wrapper(torch(pod)),
    "Job": job,
    "Pod": lambda pod: manifest("v1", "Pod", pod["spec"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_needs_the_toleration_and_runs_with_it(check, kind):
    without = check(KINDS[kind](UNTOLERATED))
    with_it = check(KINDS[kind](template(gpus=1, nodeSelector={"pool": "gpu"}, **TOLERATED)))

    assert (without["verdict"], without["reason"]) == ("never", "UntoleratedTaint")
    assert "key: sku" in without["fix"]
    assert (with_it["verdict"], with_it["warnings"]) == ("now", [])


def quota(**hard):
    return an_object("v1", "ResourceQuota", "q", spec={"hard": hard}, status={"used": {"pods": 2}})


def lws(groups, size):
    spec = {"replicas": groups, "leaderWorkerTemplate": {"size": size, "workerTemplate": ON_GPUS}}
    return manifest("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", spec, "gpus")


def sized(**resources):
    return torch(template(containers=[container(resources=resources)], **TOLERATED))


def shrinkable(pod, parallelism, fewest):
    body = manifest("batch/v1", "Job", {"parallelism": parallelism, "template": pod}, "gpus")
    body["metadata"]["annotations"] = {"kueue.x-k8s.io/job-min-parallelism": str(fewest)}
    return body


GPU_FLAVOR = {"nodeLabels": {"pool": "gpu"}, "tolerations": [TAINT]}
STOPPED = queues(flavor=GPU_FLAVOR)
STOPPED[1]["spec"]["stopPolicy"] = "Hold"
OPERATOR_DOWN = an_object(
    "apps/v1", "Deployment", "training-operator", namespace="kubeflow", spec={"replicas": 0}
)
PINNED = {"nodeSelector": {"pool": "gpu"}, **TOLERATED}
LIFTED = {"any-pool": "true"}
HOME = an_object("v1", "Namespace", "team-a", namespace="")
RUNTIME, TRAIN_JOB = train_job(ON_GPUS)
RAY_JOB = KINDS["RayJob"](template())
CASES = {
    "no node has the label": (
        torch(template(nodeSelector={"pool": "gpus"})),
        [],
        "never",
        "NoMatchingNode",
        "Did you mean 'gpu'",
    ),
    "too large": (
        torch(template(gpus=8, **PINNED)),
        [],
        "never",
        "TooLargeForAnyNode",
        "largest node has 4",
    ),
    "only a tainted pool is large enough": (
        torch(template(gpus=1)),
        [],
        "never",
        "TooLargeForAnyNode",
        "key: sku",
    ),
    "an unseen runtime may tolerate": (
        train_job(UNTOLERATED)[1],
        [],
        "unknown",
        None,
        "cannot see the Cluster",
    ),
    "an unseen flavor may tolerate": (
        torch(UNTOLERATED, queue="gpus"),
        [],
        "unknown",
        None,
        "cannot see LocalQueues",
    ),
    "the pool is full": (torch(ON_GPUS), BUSY, "not now", "InsufficientResources", "no room now"),
    "room for some": (torch(ON_GPUS, 2), BUSY[:1], "not now", "InsufficientResources", "1 of the 2 pods"),
    "more than the pool holds": (
        torch(ON_GPUS, 2**31 - 1),
        [],
        "not now",
        "InsufficientResources",
        "hold only 2",
    ),
    "just fits": (torch(template("100m"), 160), [], "now", None, ""),
    "roles compete for room": (
        manifest("ray.io/v1", "RayCluster", ray_spec(template(8), 2)),
        [],
        "not now",
        "InsufficientResources",
        "0 of the 1",
    ),
    "steps take turns": (
        workflow(*({"name": name, "container": container(gpus=4), **TOLERATED} for name in "abc")),
        [],
        "now",
        None,
        "",
    ),
    "an unused template": (
        workflow({"name": "a", "container": container()}, {"name": "unused", "container": container(999)}),
        [],
        "now",
        None,
        "",
    ),
    "a parameter is no pool": (
        experiment(job(template(nodeSelector={"pool": "${trialParameters.pool}"}))),
        [],
        "unknown",
        None,
        "A parameter chooses",
    ),
    "a borrowed template": (
        workflow(workflowTemplateRef={"name": "x"}),
        [],
        "unknown",
        None,
        "templates that it refers to",
    ),
    "a rule that is not modelled": (torch(template(schedulerName="volcano")), [], "unknown", None, "volcano"),
    "an unreadable value": (torch(template("lots")), [], "never", "InvalidSpec", "'lots' is not a quantity"),
    "a missing runtime": (
        TRAIN_JOB,
        [RUNTIME | {"metadata": {"name": "other"}}],
        "never",
        "InvalidSpec",
        "'r' does not exist",
    ),
    "quota is free": (torch(ON_GPUS, queue="gpus"), queues(), "now", None, ""),
    "a misspelt queue": (torch(queue="gpu"), queues(), "never", "QueueMissing", "did you mean 'gpus'"),
    "another namespace's queue": (
        torch(queue="gpus"),
        queues(namespace="team-b"),
        "never",
        "QueueMissing",
        "another namespace",
    ),
    "queues unseen": (torch(queue="gpus"), [], "unknown", None, "cannot see LocalQueues"),
    "a queue beside the manifest": (
        [*queues(), torch(ON_GPUS, 2, queue="gpus")],
        [],
        "never",
        "ExceedsMaxQuota",
        "at most 4",
    ),
    "quota is taken": (torch(ON_GPUS, queue="gpus"), queues(used=1), "not now", "WaitingForQuota", "3 free"),
    "the default queue": (torch(ON_GPUS, 2), queues("default"), "never", "ExceedsMaxQuota", ""),
    "a trial's queue": (experiment(torch(queue="nope")), queues(), "never", "QueueMissing", "each trial"),
    "a wrapper is admitted whole": (
        wrapper(torch(ON_GPUS), job(ON_GPUS), queue="gpus"),
        queues(),
        "never",
        "ExceedsMaxQuota",
        "",
    ),
    "groups are admitted one by one": (lws(2, 1), queues(), "not now", "ExceedsMaxQuota", "Part of it"),
    "a group is admitted whole": (lws(1, 2), queues(), "never", "ExceedsMaxQuota", ""),
    "the flavor brings the toleration": (
        torch(template(gpus=1), queue="gpus"),
        queues(flavor=GPU_FLAVOR),
        "now",
        None,
        "",
    ),
    "a flavor that is unseen may too": (
        torch(template(gpus=1), queue="gpus"),
        queues(flavor=GPU_FLAVOR)[1:],
        "unknown",
        None,
        "its queue's flavor",
    ),
    "Kueue may shrink the Job": (
        shrinkable(template(gpus=1), 8, 2),
        queues(flavor=GPU_FLAVOR),
        "not now",
        "ExceedsMaxQuota",
        "Part of it",
    ),
    "but not far enough": (
        shrinkable(template(gpus=1), 8, 5),
        queues(flavor=GPU_FLAVOR),
        "never",
        "ExceedsMaxQuota",
        "",
    ),
    "the quota counts what it leaves out": (
        torch(),
        [quota(**{"limits.memory": "9Gi", "limits.cpu": 9})],
        "unknown",
        None,
        "without limits.memory,",
    ),
    "a request above its limit": (
        sized(requests={"cpu": 2}, limits={"cpu": 1}),
        [],
        "never",
        "InvalidSpec",
        "may not exceed",
    ),
    "a device's request below its limit": (
        sized(requests={GPU: 1}, limits={GPU: 2}),
        [],
        "never",
        "InvalidSpec",
        "must be equal",
    ),
    "nodeName bypasses taints": (torch(template(nodeName="gpu-1")), [], "now", None, ""),
    "a pod names no real node": (
        manifest("v1", "Pod", template(nodeName="gpu-9")["spec"]),
        [],
        "never",
        "NoMatchingNode",
        "",
    ),
    "the queue is stopped": (
        torch(template(gpus=1), queue="gpus"),
        STOPPED,
        "not now",
        "QueueInactive",
        "stopPolicy",
    ),
    "and too small once it opens": (torch(ON_GPUS, 2, queue="gpus"), STOPPED, "never", "ExceedsMaxQuota", ""),
    "a misspelt device": (sized(limits={f"{GPU}s": 1}), [], "never", "TooLargeForAnyNode", "device plugin"),
    "the flavor's nodes do not exist": (
        torch(queue="gpus"),
        queues(flavor={"nodeLabels": {"pool": "x"}}),
        "never",
        "NoMatchingNode",
        "",
    ),
    "past the ResourceQuota": (
        torch(replicas=4),
        [quota(pods=3)],
        "never",
        "ResourceQuota",
        "the limit is 3",
    ),
    "the ResourceQuota is in use": (
        torch(replicas=2),
        [quota(pods=3)],
        "not now",
        "ResourceQuota",
        "1 is free",
    ),
    "a Job's pods take turns": (
        job(template(), parallelism=4),
        [quota(pods=3)],
        "not now",
        "ResourceQuota",
        "",
    ),
    "the policy denies": (torch(), [*policy(), *queues()], "never", None, f"{QUEUE_LABEL}: gpus"),
    "the policy accepts": (torch(queue="gpus"), [*policy(), *queues()], "now", None, ""),
    "the default queue satisfies it": (torch(), [*policy(), *queues("default")], "now", None, ""),
    "it denies the child": (RAY_JOB, policy(), "never", None, "the RayCluster that it creates"),
    "it is for other kinds": (job(template()), policy(), "now", None, ""),
    "it is for other namespaces": (torch(), [*policy(managed="true"), HOME], "now", None, ""),
    "the namespace unseen": (torch(), policy(managed="true"), "unknown", None, "if the namespace"),
    "the operator is down": (torch(), [OPERATOR_DOWN], "not now", "OperatorDown", "--replicas=1"),
    "the default pool contradicts": (
        torch(template(**PINNED)),
        default_pool(),
        "never",
        "NoMatchingNode",
        "any-pool: 'true'",
    ),
    "the label lifts it": (torch(template(labels=LIFTED, **PINNED)), default_pool(), "now", None, ""),
    "only for the role that has it": (
        manifest(
            "ray.io/v1", "RayCluster", ray_spec(template(**PINNED), head=template(labels=LIFTED, **PINNED))
        ),
        default_pool(),
        "never",
        "NoMatchingNode",
        "workers can land nowhere",
    ),
    "Spark's own labels lift it": (
        manifest(
            "sparkoperator.k8s.io/v1beta2", "SparkApplication", {"executor": {"labels": LIFTED, **PINNED}}
        ),
        default_pool(),
        "now",
        None,
        "",
    ),
}


@pytest.mark.parametrize(("manifests", "cluster", "verdict", "reason", "words"), CASES.values(), ids=CASES)
def test_verdicts(check, manifests, cluster, verdict, reason, words):
    report = check(manifests, cluster=cluster)

    assert (report["verdict"], report["reason"]) == (verdict, reason), report["summary"]
    assert words in f"{report['summary']} {report['fix']}"


@pytest.mark.parametrize(("queue", "replicas"), [("gpu", 1), ("gpus", 5)])
def test_a_queues_refusal_is_not_blamed_on_the_nodes_too(check, queue, replicas):
    report = check(torch(template(gpus=1), replicas, queue=queue), cluster=queues(flavor=GPU_FLAVOR))

    assert [each["name"] for each in report["checks"] if each["verdict"] == "never"] == ["queue"]


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        (sized(requests={GPU: 1}), "put it under limits"),
        (sized(limits={"memory": "512m"}), "Mi or Gi"),
        (manifest("ray.io/v1", "RayCluster", ray_spec(template()) | {"suspend": True}), "resumed"),
    ],
)
def test_what_would_surely_surprise_is_warned_of(check, body, warning):
    [said] = check(body)["warnings"]

    assert warning in said


def test_each_role_is_told_each_pools_rule(check):
    report = check(KINDS["RayCluster"](ON_GPUS))

    rules = {role["name"]: {pool["name"]: pool["rule"] for pool in role["pools"]} for role in report["roles"]}
    assert rules == {"head": {"cpu": None, "gpu": "taint"}, "workers": {"cpu": "size", "gpu": None}}


def test_without_nodes_it_does_not_guess(check):
    report = check(torch(UNTOLERATED), nodes=[])
    assert (report["verdict"], report["roles"][0]["room"]) == ("unknown", None)


def test_a_pool_at_zero_is_not_now(check):
    config = {
        "diagnosis": {
            "autoscaled_pools": {"h100": {"labels": {"pool": "h100"}, "taints": ["big:NoSchedule"]}}
        }
    }
    pod = template(gpus=8, nodeSelector={"pool": "h100"}, tolerations=[{"key": "big", "operator": "Exists"}])

    report = check(torch(pod), "--pool", "h100", config=config)

    assert report["verdict"] == "not now"
    assert report["pool"]["tolerations"] == [{"key": "big", "operator": "Exists", "effect": "NoSchedule"}]
    assert check(torch(pod))["verdict"] == "never"
    assert check(torch(template(nodeSelector={"cloud.google.com/gke-nodepool": "x"})))["verdict"] == "not now"


def test_a_clouds_gpu_pool_may_be_at_zero(check):
    nodes = [node("only", cpu="8", labels={"cloud.google.com/gke-nodepool": "default"})]
    on_gpus = template(gpus=1, nodeSelector={"cloud.google.com/gke-accelerator": "nvidia-l4"})

    assert check(torch(on_gpus), nodes=nodes)["verdict"] == "not now"
    assert check(torch(template(cpu=999)), nodes=nodes)["verdict"] == "never"
    assert check(torch(on_gpus), nodes=NODES[:2])["verdict"] == "never"


def test_a_group_with_no_replicas_only_warns(check):
    report = check(manifest("ray.io/v1", "RayCluster", ray_spec(UNTOLERATED, 0)))
    assert report["verdict"] == "now"
    assert "workers can land nowhere" in report["warnings"][0]


@pytest.mark.parametrize("by", ["nodeSelector", "affinity"])
def test_what_pool_prints_makes_the_manifest_run_there(check, by):
    before = check(torch(template(gpus=1)), "--pool", "gpu", cluster=default_pool())
    recipe = before["pool"]

    pod = template(gpus=1, labels=recipe["labels"], tolerations=recipe["tolerations"], **{by: recipe[by]})
    after = check(torch(pod), cluster=default_pool())

    assert (before["verdict"], recipe["roles"][0]["verdict"], after["verdict"]) == ("never", "now", "now")
    assert [pool["name"] for pool in after["roles"][0]["pools"] if pool["verdict"] == "now"] == ["gpu"]
    assert recipe["places"] == ["spec.pytorchReplicaSpecs.Worker.template.spec"]
    assert recipe["kfp"][1:] == [
        'kubernetes.add_node_selector(task, label_key="pool", label_value="gpu")',
        'kubernetes.add_toleration(task, key="sku", operator="Equal", value="gpu", effect="NoSchedule")',
        'kubernetes.add_pod_label(task, label_key="any-pool", label_value="true")',
    ]
    ast.parse("\n".join(recipe["kfp"]))


def test_the_exclusion_label_is_printed_only_where_it_is_needed(check):
    assert check(torch(), "--pool", "cpu", cluster=default_pool())["pool"]["labels"] == {}
    recipe = check(torch(template(gpus=1)), "--pool", "gpu", cluster=default_pool(excluded=""))["pool"]
    assert "use the affinity" in recipe["note"]
    assert recipe["roles"][0]["verdict"] == "now"


WORKER = "spec.workerGroupSpecs[0]"
SELECTOR = {"nodeSelector": {"pool": "gpu"}}


@pytest.mark.parametrize(
    ("spec", "warning"),
    [
        (
            ray_spec(template(), **SELECTOR),
            f"{WORKER}.nodeSelector is ignored there: it belongs in {WORKER}.template.spec.",
        ),
        (
            ray_spec(template() | TOLERATED),
            f"{WORKER}.template.tolerations is ignored there: it belongs in {WORKER}.template.spec.",
        ),
        (
            ray_spec(template(containers=[container(**SELECTOR)])),
            "containers[0].nodeSelector is ignored there",
        ),
        (ray_spec(template(nodeselector={"pool": "gpu"})), "the field is spelt nodeSelector"),
        (ray_spec(template(nodeAffinity={})), "it belongs under affinity"),
        (ray_spec(template()["spec"]), "has no containers"),
        (ray_spec(template()) | {QUEUE_LABEL: "gpus"}, "it belongs in metadata.labels"),
    ],
)
def test_fields_that_kubernetes_would_ignore_are_warned_of(check, spec, warning):
    [found] = check(manifest("ray.io/v1", "RayCluster", spec))["warnings"]
    assert warning in found


def test_kueues_rule_for_ray_jobs_is_warned_of(check):
    report = check(manifest("ray.io/v1", "RayJob", RAY_JOB["spec"], "gpus"), cluster=queues())
    assert "shutdownAfterJobFinishes" in report["warnings"][0]


def test_the_text_names_each_manifest_and_is_safe_to_print(run):
    manifests = [torch(name="good\x1b[2J"), torch(UNTOLERATED, name="bad"), an_object("v1", "Service", "s")]

    result = run(manifests, "--pool", "gpu")

    assert result.exit_code == 1
    assert "team-a/PyTorchJob/good\\x1b[2J: can run now" in result.stdout
    assert "team-a/PyTorchJob/bad: can never run as it is" in result.stdout
    assert "kubernetes.add_toleration(" in result.stdout
    assert "Not checked: Service/s." in result.stdout


@pytest.mark.parametrize(
    ("manifests", "flags", "message"),
    [
        (an_object("v1", "Service", "s"), (), "nothing to check"),
        (torch(name=""), (), "has no name"),
        (torch() | {"metadata": {"name": "a", "namespace": "../x"}}, (), "no namespace name"),
        (torch(), ("--pool", "gpus"), "Did you mean 'gpu'"),
        (torch(), ("-", "-f", "-"), "not both"),
    ],
)
def test_bad_input_exits_2(run, manifests, flags, message):
    result = run(manifests, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


@pytest.mark.parametrize("junk", [None, 7, "text", [1], {"x": [None]}])
def test_junk_in_any_field_gives_an_answer(run, junk):
    def spoilt(value):
        yield junk
        for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
            for each in spoilt(value[key]):
                yield (
                    value | {key: each}
                    if isinstance(value, dict)
                    else [*value[:key], each, *value[key + 1 :]]
                )

    kinds = ("Workflow", "Experiment of Jobs", "AppWrapper", "InferenceService", "SparkApplication")
    sound = [KINDS[kind](UNTOLERATED) for kind in kinds]
    manifests = [each | {"spec": spec} for each in sound for spec in spoilt(each["spec"])]

    result = run(manifests, "-o", "json", "--pool", "gpu")

    assert len(json.loads(result.stdout)["results"]) == len(manifests)


@pytest.mark.skipif(not UPSTREAM.exists(), reason="upstream's samples are optional")
def test_upstreams_samples_are_read_without_a_false_alarm():
    files = sorted((UPSTREAM / "samples").glob("*/*.yaml"))
    result = invoke("check", *files, "-f", "-", "-o", "json", stdin=json.dumps(NODES))

    reports = json.loads(result.stdout)["results"]
    assert len(reports) > 50
    assert [each for report in reports for each in report["warnings"] if "ignored" in each] == []
    assert [report["summary"] for report in reports if "cannot read" in report["summary"]] == []
