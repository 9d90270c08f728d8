"""Label selectors, node selector terms and tolerations, as Kubernetes matches and writes them."""

import re
from collections.abc import Iterable, Mapping

from dwx.model.core import Taint
from dwx.model.objects import Slim
from dwx.model.podspec import Expression, NodeSelectorTerm, Toleration

_INTEGER = re.compile(r"[0-9]{1,18}")
_SYMBOLS = {"In": "in", "NotIn": "notin", "Gt": ">", "Lt": "<"}


def satisfies(value: str | None, expression: Expression) -> bool:
    """`value` is None where the label is absent. A malformed expression matches nothing."""
    match expression.operator, expression.values:
        case "In", [_, *_]:
            return value in expression.values
        case "NotIn", [_, *_]:
            return value not in expression.values
        case "Exists", []:
            return value is not None
        case "DoesNotExist", []:
            return value is None
        case "Gt" | "Lt", [bound] if value and _INTEGER.fullmatch(value) and _INTEGER.fullmatch(bound):
            return int(value) > int(bound) if expression.operator == "Gt" else int(value) < int(bound)
    return False


def as_expressions(labels: Mapping[str, str]) -> tuple[Expression, ...]:
    return tuple(Expression(key, "In", (value,)) for key, value in labels.items())


class LabelSelector(Slim, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Expression, ...] = ()

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return as_expressions(self.match_labels) + self.match_expressions

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(satisfies(labels.get(each.key), each) for each in self.expressions)


def untolerated(taints: Iterable[Taint], tolerations: tuple[Toleration, ...]) -> tuple[Taint, ...]:
    """The taints that keep a pod away. PreferNoSchedule never does."""
    return tuple(
        taint
        for taint in taints
        if taint.effect in ("NoSchedule", "NoExecute")
        and not any(_covers(each, taint) for each in tolerations)
    )


def _covers(toleration: Toleration, taint: Taint) -> bool:
    if toleration.effect not in ("", taint.effect) or toleration.key not in ("", taint.key):
        return False
    if toleration.operator in ("Gt", "Lt"):
        return satisfies(taint.value, Expression(taint.key, toleration.operator, (toleration.value,)))
    return toleration.operator == "Exists" or toleration.value == taint.value


def expressions_text(expressions: Iterable[Expression]) -> str:
    """As `kubectl get -l` takes them."""
    return ",".join(map(_expression_text, expressions))


def terms_text(terms: Iterable[NodeSelectorTerm]) -> str:
    texts = (expressions_text(term.match_expressions + term.match_fields) for term in terms)
    return " or ".join(text or "an empty term" for text in texts)


def taint_text(taint: Taint) -> str:
    return f"{taint.key}={taint.value}:{taint.effect}" if taint.value else f"{taint.key}:{taint.effect}"


def _expression_text(expression: Expression) -> str:
    key, operator, values = expression.key, expression.operator, expression.values
    match operator, values:
        case "Exists" | "DoesNotExist", []:
            return key if operator == "Exists" else f"!{key}"
        case "In" | "NotIn", [value]:
            return f"{key}={value}" if operator == "In" else f"{key}!={value}"
        case "Gt" | "Lt", [value]:
            return f"{key}{_SYMBOLS[operator]}{value}"
    return f"{key} {_SYMBOLS.get(operator, operator)} ({','.join(values)})"
