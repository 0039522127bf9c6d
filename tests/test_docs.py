import re
from pathlib import Path
from typing import get_args

import pytest

from benchmarks import timings
from benchmarks.tables import RESULTS, Table, markdown
from jpgraph import Settings
from jpgraph.config import parse_assignments

DOCS = Path(__file__).parent.parent / "docs"


def test_the_settings_page_lists_every_default():
    rows = re.findall(r"^\| `([a-z_.]+)` \| `?(.+?)`? \|", (DOCS / "settings.md").read_text(), re.M)
    assert parse_assignments(f"{key}={value}" for key, value in rows) == Settings().model_dump()


@pytest.mark.parametrize("part", get_args(Table.__value__))
def test_the_results_page_shows_the_result_files(part):
    assert markdown(part) in (DOCS / "results.md").read_text()


@pytest.mark.parametrize("path", sorted(RESULTS.glob("*/*.json")), ids=lambda path: path.stem)
def test_each_measured_table_stands_once_in_the_docs(path):
    pages = "".join(page.read_text(encoding="utf-8") for page in DOCS.glob("*.md"))
    assert pages.count(timings.markdown(path)) == 1


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for name, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
                assert anchor in ["-".join(re.findall(r"[\w-]+", h)) for h in headings], (
                    page,
                    anchor,
                )
