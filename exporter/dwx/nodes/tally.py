"""Running sums, kept exact however many times an amount is added and taken away."""

from collections import Counter
from collections.abc import Mapping


class Tally:
    def __init__(self) -> None:
        self._thousandths: Counter[str] = Counter()
        self._terms: Counter[str] = Counter()
        self._unknown: Counter[str] = Counter()

    def add(self, amounts: Mapping[str, float | None], sign: int) -> None:
        for name, amount in amounts.items():
            self._terms[name] += sign
            if amount is None:
                self._unknown[name] += sign
            else:
                self._thousandths[name] += sign * round(amount * 1000)

    def get(self, name: str) -> float | None:
        """None if any of its terms is unknown."""
        return None if self._unknown[name] else self._thousandths[name] / 1000

    def sums(self) -> dict[str, float | None]:
        """For each name that has a term."""
        return {name: self.get(name) for name in sorted(+self._terms)}
