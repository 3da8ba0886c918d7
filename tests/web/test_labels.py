"""What a grid's cells say, and where they lead."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.support import samples
from tests.support.samples import cluster, prints

pytestmark = pytest.mark.real

SLURMS = ["20.11.4", "22.05.8", "24.11.5", "26.05.5"]


@pytest.mark.parametrize("address", ["drains?q=new/drain", "?q=new/drain", "targets/slurm", "tables/new/drain"])
def test_a_click_under_a_version_opens_that_versions_evidence(filled, served, page, address):
    drains = {f"slurm@{version}": cluster(True) for version in SLURMS}
    samples.run(
        filled, drains, of=replace(samples.reproducer(id="new/drain", subject="slurm"), params={"N": ("mine",)})
    )
    for version in SLURMS[::3]:
        page.goto(served + address)
        column = page.get_by_role("columnheader", name=version).bounding_box()
        words = page.get_by_role("row").filter(has_text="mine").get_by_text("DRAINS").first.bounding_box()
        x = column["x"] + (20 if address.startswith("tables") else column["width"] / 2)
        page.mouse.click(x, words["y"] + 5)
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"slurm@{version}")


@pytest.mark.parametrize("versions", [3, 16])
@pytest.mark.parametrize("address", ["?q=new/link", "targets/gnu", "tables/new/link", "reproducers/new/link"])
def test_a_reader_sees_what_differs_however_many_versions_there_are(filled, served, page, address, versions):
    quiet = prints("rc=0\n")
    does = {f"gnu@8.{minor}": quiet for minor in range(versions)}
    does["gnu@8.0"] = replace(quiet, stderr="ln: could not update\n")
    samples.run(filled, does, of=samples.reproducer(id="new/link"))
    page.goto(served + address)
    for words in ("could not update", "rc=0, no error text"):
        boxes = [each.bounding_box() for each in page.get_by_role("main").get_by_text(words).all()]
        # A caption that only a screen reader gets is one pixel wide.
        assert any(box and box["width"] > 30 for box in boxes), words
