"""Metric samples, from an exposition or a query, in a form that is easy to assert on."""

from typing import NamedTuple

from prometheus_client.parser import text_string_to_metric_families


class Sample(NamedTuple):
    name: str
    labels: dict
    value: float


class Samples(list):
    @classmethod
    def parse(cls, exposition):
        return cls(
            Sample(sample.name, sample.labels, sample.value)
            for family in text_string_to_metric_families(exposition)
            for sample in family.samples
        )

    def select(self, name=None, /, **labels):
        """The samples of one metric, or of any, that have these labels. An absent label equals ""."""
        return Samples(
            sample
            for sample in self
            if name in (None, sample.name)
            and all(sample.labels.get(label, "") == value for label, value in labels.items())
        )

    def value(self, name=None, /, **labels):
        """The value of the only sample that matches, or None when none does."""
        found = self.select(name, **labels)
        assert len(found) <= 1, f"several samples match: {found}"
        return found[0].value if found else None

    def by(self, label, name=None, /, **labels):
        """The matching samples' values, summed by one label."""
        sums = {}
        for sample in self.select(name, **labels):
            key = sample.labels.get(label, "")
            sums[key] = sums.get(key, 0) + sample.value
        return sums
