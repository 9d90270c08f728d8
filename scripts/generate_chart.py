"""Write the parts of the chart that follow from the code: its RBAC rules and its schema."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from dwx.config import Settings
from dwx.fleet import watched_kinds
from dwx.stop.rights import SIGN_IN_RIGHTS, STOP_RIGHTS
from scripts.chart_schema import values_schema

ROOT = Path(__file__).resolve().parents[1]
CHART = ROOT / "helm/dwx"
HEADER = "# Generated from the code by `make generate`.\n"

Right = tuple[str, str, Sequence[str]]
"""An API group, a resource and its verbs."""

# metrics-server offers no watch, so these are polled.
POLLED_PODS: Right = ("metrics.k8s.io", "pods", ("list",))
POLLED_NODES: Right = ("metrics.k8s.io", "nodes", ("list",))


def generated_files() -> dict[Path, str]:
    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    return {
        CHART / "files/rbac.yaml": as_yaml(rbac()),
        CHART / "values.schema.json": json.dumps(values_schema(defaults, alerts()), indent=2) + "\n",
    }


def rbac() -> dict[str, list[dict[str, list[str]]]]:
    kinds = watched_kinds(Settings())

    def reads(*, namespaced: bool) -> list[Right]:
        return [
            (kind.group, kind.plural, ("list", "watch")) for kind in kinds if kind.namespaced == namespaced
        ]

    return {
        "readNamespaced": rules([*reads(namespaced=True), POLLED_PODS]),
        "readClusterScoped": rules([*reads(namespaced=False), POLLED_NODES]),
        "signIn": rules(SIGN_IN_RIGHTS),
        "stop": rules(STOP_RIGHTS),
    }


def rules(rights: Iterable[Right]) -> list[dict[str, list[str]]]:
    """One rule for each API group and set of verbs."""
    resources = defaultdict(set)
    for group, resource, verbs in rights:
        resources[group, tuple(sorted(verbs))].add(resource)
    return [
        {"apiGroups": [group], "resources": sorted(names), "verbs": list(verbs)}
        for (group, verbs), names in sorted(resources.items())
    ]


def alerts() -> list[dict[str, Any]]:
    files = [yaml.safe_load(path.read_text()) for path in sorted(ROOT.glob("alerts/*.yaml"))]
    return [rule for file in files for group in file["groups"] for rule in group["rules"] if "alert" in rule]


def as_yaml(data: object) -> str:
    return HEADER + yaml.safe_dump(data, default_flow_style=None, width=110)


if __name__ == "__main__":
    for path, text in generated_files().items():
        path.write_text(text)
