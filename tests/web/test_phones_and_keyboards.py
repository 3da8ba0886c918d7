"""What a reader sees at 390 pixels, and where the focus is."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.support import samples
from tests.support.samples import cluster, prints

pytestmark = pytest.mark.real

PHONE, DESK = {"width": 390, "height": 700}, {"width": 1440, "height": 700}
SLURMS = ["20.11.4", "22.05.8", "23.02.7", "24.11.5"]
IS_UNCOVERED = """element => [...element.getClientRects()].every(box =>
    [box.top + 2, box.bottom - 2].every(y => element.contains(document.elementFromPoint(box.left + 4, y))))"""
LINES_OF_A_WORD = """(element, word) => {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), range = new Range();
    while (walker.nextNode() && !walker.currentNode.data.includes(word));
    range.setStart(walker.currentNode, walker.currentNode.data.indexOf(word));
    range.setEnd(walker.currentNode, range.startOffset + word.length);
    return range.getClientRects().length;
}"""


def with_rows(id, values, subject=None):
    return replace(samples.reproducer(id=id, subject=subject), params={"N": tuple(values)})


def test_on_a_phone_drains_shows_every_version_with_its_words_beneath_it(filled, served, page):
    behaviours = {f"slurm@{version}": cluster(version == SLURMS[-1]) for version in SLURMS}
    samples.run(filled, behaviours, of=samples.reproducer(id="new/drain", subject="slurm"))
    page.set_viewport_size(PHONE)
    page.goto(f"{served}drains?q=new/drain")
    for version in SLURMS:
        expect(page.get_by_role("columnheader", name=version)).to_be_in_viewport(ratio=1)
    words = page.get_by_role("cell").get_by_text("DRAINS")
    expect(words).to_be_in_viewport(ratio=1)
    column, box = page.get_by_role("columnheader", name=SLURMS[-1]).bounding_box(), words.bounding_box()
    assert column["x"] < box["x"] + box["width"] / 2 < column["x"] + column["width"]


@pytest.mark.parametrize("size", [PHONE, DESK], ids=["phone", "desk"])
@pytest.mark.parametrize("address", ["", "targets/gnu@8.1..8.6", "tables/wide/table?on=gnu@8.1..8.5"])
def test_a_wide_table_keeps_its_row_labels_at_its_last_column(filled, served, page, address, size):
    behaviours = {f"gnu@8.{minor}": prints(f"text {minor}") for minor in range(16)}
    samples.run(filled, behaviours, of=with_rows("wide/table", ["the-label"]))
    page.set_viewport_size(size)
    page.goto(served + address)
    row = page.get_by_role("row").filter(has_text="the-label")
    row.get_by_role("cell").last.evaluate("cell => cell.scrollIntoView({block: 'center', inline: 'end'})")
    expect(row.get_by_role("cell").last).to_be_in_viewport(ratio=0.9)
    assert row.get_by_text("the-label").evaluate(IS_UNCOVERED)


@pytest.mark.parametrize("address", ["?q=minus", "drains", "reproducers/sample/minus"])
def test_no_line_ends_in_the_minus_of_a_word(filled, served, page, address):
    values = [f"{'i ' * length}returns -ESPANK_ERROR" for length in range(0, 36, 3)]
    samples.run(filled, {"slurm@24.11": cluster(True)}, of=with_rows("sample/minus", values, "slurm"))
    page.set_viewport_size(PHONE)
    page.goto(served + address)
    labels = page.locator("th, h2").filter(has_text="-ESPANK_ERROR").all()
    assert len(labels) >= len(values)
    assert {label.evaluate(LINES_OF_A_WORD, "-ESPANK_ERROR") for label in labels} == {1}


@pytest.mark.parametrize("size", [PHONE, {"width": 1000, "height": 700}, DESK], ids=["phone", "tablet", "desk"])
def test_the_focus_is_never_under_the_heading(filled, served, page, size):
    samples.run(filled, {"gnu@9.1": prints("a")}, of=with_rows("long/table", map(str, range(40))))
    page.set_viewport_size(size)
    page.goto(f"{served}?q=long/table")
    page.get_by_role("link", name="N=39").focus()
    for number in reversed(range(39)):
        page.keyboard.press("Shift+Tab")
        assert page.locator(":focus").evaluate(f"e => e.innerText == 'N={number}' && ({IS_UNCOVERED})(e)"), number


def test_the_focus_stays_where_it_is_while_a_run_fills_in(filled, served, page):
    run = samples.request(filled, "gnu@9.1", "gnu@9.2")
    page.goto(f"{served}runs/{run}")
    link = page.get_by_role("link", name="Permanent link")
    link.focus()
    for progress in ("1 of 2", "Finished"):
        samples.record(filled, samples.claim(filled, run), prints("unrecognized option"))
        while progress == "Finished" and (rerun := samples.claim(filled, run)):
            samples.record(filled, rerun, prints("unrecognized option"))
        expect(page.get_by_role("status")).to_contain_text(progress, timeout=60_000)
        expect(link).to_be_focused()


@pytest.mark.parametrize("size", [PHONE, DESK], ids=["phone", "desk"])
def test_a_table_of_many_versions_shows_each_beside_its_words_without_scrolling_sideways(filled, served, page, size):
    behaviours = {f"gnu@8.{minor}": prints(f"text {minor}") for minor in range(16)}
    samples.run(filled, behaviours, of=with_rows("wide/table", ["the-label"]))
    page.set_viewport_size(size)
    page.goto(f"{served}tables/wide/table")
    expect(page.get_by_role("rowheader")).to_contain_text("the-label")
    expect(page.get_by_role("cell")).to_contain_text([f"gnu 8.{minor} text {minor}" for minor in range(16)])
    boxes = [cell.bounding_box() for cell in page.get_by_role("cell").all()]
    assert max(box["x"] + box["width"] for box in boxes) <= size["width"]
