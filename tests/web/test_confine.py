from dwx.config import Settings
from dwx.model.json import workload_json
from dwx.sample import open_sample
from dwx.web.auth import Visitor
from dwx.web.confine import confine


def test_evidence_names_no_workload_of_a_hidden_namespace():
    [cluster] = open_sample(Settings()).clusters
    cluster.sync()
    whole = cluster.snapshot

    def cited(snapshot, ref):
        evidence = workload_json(snapshot.workloads[ref], snapshot)["blocked"]["evidence"]
        return {each["namespace"] for each in evidence} - {None}

    ref = next(ref for ref in whole.findings.blocked if cited(whole, ref) - {ref.namespace})

    class Tenant(Visitor):
        def readable(self, cluster, rights):
            return {right for right in rights if right.namespace == ref.namespace}

    seen = confine(whole, cluster, Tenant(name="user-a")).snapshot
    assert cited(seen, ref) == {ref.namespace}
    assert {each.namespace for each in (*seen.workloads, *seen.findings.blocked)} == {ref.namespace}
