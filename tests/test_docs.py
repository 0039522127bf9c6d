import re
from pathlib import Path

import pytest

from benchmarks.experiments import markdown
from jpgraph import Settings
from jpgraph.config import parse_assignments

DOCS = Path(__file__).parent.parent / "docs"


def test_the_settings_page_lists_every_default():
    rows = re.findall(r"^\| `([a-z_.]+)` \| `?(.+?)`? \|", (DOCS / "settings.md").read_text(), re.M)
    assert parse_assignments(f"{key}={value}" for key, value in rows) == Settings().model_dump()


@pytest.mark.parametrize("part", ["dev", "test"])
def test_the_results_page_shows_the_result_files(part):
    assert markdown(part) in (DOCS / "results.md").read_text()
