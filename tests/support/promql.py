"""Checks a query's names against the catalogue of metrics and the recording rules."""

import functools

import promql_parser as promql
import yaml

from dwx.metrics.catalogue import entries
from tests.support.tools import ROOT

# What a scrape adds. `exported_namespace` is the sign of one without honor_labels.
TARGET_LABELS = {"job", "instance", "cluster", "exported_namespace"}
# Series that are not dwx's. Their labels are not checked.
FOREIGN = ("up", "ALERTS", "process_", "DCGM_", "node_")
ANY = "*"


def unknown_names(expression):
    """The metrics that nothing provides, and the labels that are used where no series has them."""
    problems = []
    _labels(promql.parse(expression), problems)
    return problems


@functools.cache
def _exported():
    metrics = {}
    for metric in entries():
        labels = {*metric.labels, *TARGET_LABELS}
        if metric.type == "histogram":
            metrics |= {f"{metric.name}_{part}": labels for part in ("sum", "count")}
            metrics[f"{metric.name}_bucket"] = labels | {"le"}
        else:
            metrics[metric.name] = labels
    return metrics


@functools.cache
def _rules():
    files = [yaml.safe_load(path.read_text()) for path in (ROOT / "alerts").glob("*.yaml")]
    return [rule for file in files for group in file["groups"] for rule in group["rules"]]


_recorded = {}


def _labels_of_metric(name):
    if name in _exported():
        return _exported()[name]
    if name not in _recorded and (rules := [rule for rule in _rules() if rule.get("record") == name]):
        _recorded[name] = {ANY}  # A rule may read its own last value.
        each = (_labels(promql.parse(rule["expr"]), []) | set(rule.get("labels", ())) for rule in rules)
        _recorded[name] = set().union(*each)
    return _recorded.get(name, {ANY} if name.startswith(FOREIGN) else None)


def _labels(node, problems):
    """The labels that a part of a query can give."""
    match node:
        case promql.VectorSelector():
            labels = _labels_of_metric(node.name) if node.name else {ANY}
            if labels is None:
                problems.append(node.name)
                return {ANY}
            _need([matcher.name for matcher in node.matchers.matchers], labels, problems)
            return labels
        case promql.MatrixSelector():
            return _labels(node.vector_selector, problems)
        case promql.ParenExpr() | promql.SubqueryExpr() | promql.UnaryExpr():
            return _labels(node.expr, problems)
        case promql.AggregateExpr():
            return _aggregated(node, problems)
        case promql.BinaryExpr():
            return _joined(node, problems)
        case promql.Call():
            return _called(node, problems)
    return set()


def _need(names, labels, problems):
    if ANY not in labels:
        problems.extend(name for name in names if name not in labels and name != "__name__")


def _aggregated(node, problems):
    labels = _labels(node.expr, problems)
    named = node.modifier.labels if node.modifier else []
    without = node.modifier and node.modifier.type == promql.AggModifierType.Without
    if not without:
        _need(named, labels, problems)
    if str(node.op) in ("topk", "bottomk"):
        return labels
    added = {node.param.val} if str(node.op) == "count_values" else set()
    return (labels - set(named) if without else set(named)) | added


def _joined(node, problems):
    left, right = _labels(node.lhs, problems), _labels(node.rhs, problems)
    matching = node.modifier and node.modifier.matching
    on = matching.labels if matching and matching.type == promql.LabelModifierType.Include else None
    for side in (left, right):
        _need(on or [], side, problems)
    if str(node.op) in ("and", "unless"):
        return left
    if str(node.op) == "or" or not matching:
        return left | right
    if node.modifier.card == promql.VectorMatchCardinality.OneToOne:
        return left - set(matching.labels) if on is None else set(on)
    many, one = (
        (left, right) if node.modifier.card == promql.VectorMatchCardinality.ManyToOne else (right, left)
    )
    _need(node.modifier.group_labels or [], one, problems)
    return many | set(node.modifier.group_labels or [])


def _called(node, problems):
    labels = set().union(*(_labels(argument, problems) for argument in node.args))
    if node.func.name in ("label_replace", "label_join"):
        added, _, *sources = (argument.val for argument in node.args[1:])
        _need(filter(None, sources if node.func.name == "label_join" else sources[:1]), labels, problems)
        return labels | {added}
    return set() if node.func.name == "scalar" else labels
