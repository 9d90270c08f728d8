from dataclasses import replace

from dwx.model.diagnosis import Diagnosis, Evidence, Findings, Fix, Reason
from dwx.web.auth import Visitor
from dwx.web.confine import confine
from tests.unit.kit import a_pod, cluster_of


class Tenant(Visitor):
    def readable(self, cluster, rights):
        return {right for right in rights if right.namespace in ("team-a", "open")}


def test_evidence_names_no_workload_of_a_hidden_namespace():
    cluster = cluster_of(
        *(a_pod("w", {"type": "ray-worker-1"}, namespace=each) for each in ("team-a", "hidden"))
    )
    evidence = tuple(Evidence("RayJob", each, "big", "holds the quota") for each in ("", "open", "hidden"))
    diagnosis = Diagnosis(Reason.WAITING_FOR_QUOTA, "It waits.", evidence, Fix("Wait."))
    findings = Findings(blocked=dict.fromkeys(cluster.snapshot.workloads, diagnosis))

    seen = confine(replace(cluster.snapshot, findings=findings), cluster, Tenant(name="user-a")).snapshot

    assert {ref.namespace: each.evidence for ref, each in seen.findings.blocked.items()} == {
        "team-a": evidence[:2]
    }
