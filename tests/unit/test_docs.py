import re

import pytest
import yaml

from dwx.config import Settings, load_settings
from scripts import generate_metrics_doc
from tests.support.tools import ROOT

CONFIGURATION = (ROOT / "docs/configuration.md").read_text()


def test_the_metrics_page_is_fresh():
    assert generate_metrics_doc.PAGE.read_text() == generate_metrics_doc.page(), "run `make generate`"


@pytest.mark.parametrize("setting", Settings.__struct_fields__)
def test_every_setting_is_documented(setting):
    assert f"`{setting}`" in CONFIGURATION


def test_the_example_config_loads():
    example = re.search(r"```yaml\n(.*?)```", CONFIGURATION, re.DOTALL)[1]
    assert load_settings(yaml.safe_load(example), {}).teams["vision"].owners == ("user-a", "user-b")


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_every_link_within_the_project_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
