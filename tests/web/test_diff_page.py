"""The diff, read in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.measured_site import NEW_DRAIN

pytestmark = pytest.mark.real


def test_a_card_shows_what_happens_and_unfolds_to_its_evidence(site, page):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto(f"{site.url}diff?from=slurm@22.05&to=slurm@24.11")
    card = page.locator("article").first
    expect(card.locator("summary").get_by_text("DRAINS")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    card.locator("summary").click()
    card.get_by_role("link", name="slurm@24.11.5").first.click()
    expect(page.get_by_role("main")).to_contain_text("DRAINS")


def test_the_whole_diff_lands_on_the_clipboard_as_markdown(site, page):
    page.goto(f"{site.url}diff?from=slurm@22.05&to=slurm@24.11")
    page.get_by_role("button", name="Copy as Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "\n## Now fails (" in copied
    assert NEW_DRAIN in copied.replace("\\", "")
    assert "Only these reproducers were measured" in copied
