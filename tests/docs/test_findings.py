import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from crossver.app.reproducers.loading import catalogue

ROOT = Path(__file__).resolve().parents[2]


def findings(crossver, text):
    page = crossver.folder / "page.md"
    page.write_text(text)
    command = [sys.executable, ROOT / "scripts/findings.py", page]
    return subprocess.run(command, env=crossver.env, capture_output=True, text=True), page.read_text()


@pytest.mark.real
def test_a_pages_tables_are_replaced_and_its_prose_is_kept(crossver):
    done, page = findings(crossver, "Above\n<!-- tables: acl -->\nold table\n<!-- end of tables -->\nBelow\n")
    assert done.returncode == 0, done.stderr
    assert page.startswith("Above\n<!-- tables: acl -->\n\nWritten by `make findings` on 20")
    assert page.endswith("\n<!-- end of tables -->\nBelow\n")
    assert "old table" not in page
    assert set(re.findall(r"^`(catalogue/\S+)`", page, re.MULTILINE)) == {r.id for r in catalogue() if "acl" in r.tags}


def test_every_page_with_tables_is_where_the_script_looks_and_can_be_rewritten():
    script = runpy.run_path(str(ROOT / "scripts/findings.py"))
    with_tables = {page for page in (ROOT / "docs").rglob("*.md") if "<!-- tables:" in page.read_text()}
    rewritten = {page for page in script["PAGES"].glob("*.md") if script["SLOT"].search(page.read_text())}
    assert with_tables
    assert {page.resolve() for page in with_tables} == rewritten


def test_an_unknown_tag_leaves_the_page_as_it_was(crossver):
    text = "<!-- tables: no-such-tag -->\nold table\n<!-- end of tables -->\n"
    done, page = findings(crossver, text)
    assert (done.returncode, page) == (1, text)
    assert 'no catalogue entry has the tag "no-such-tag"' in done.stderr
