"""The examples in docs/."""

import re

import pytest
import yaml

from tests.support.tools import ROOT


def examples_of(keys):
    """Each YAML example that sets one of these keys at its top, as a parameter of a test."""
    return [
        pytest.param(example, id=page.stem)
        for page in sorted(ROOT.glob("docs/*.md"))
        for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL)
        if isinstance(example := yaml.safe_load(text), dict) and example.keys() & keys
    ]
