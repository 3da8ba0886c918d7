"""What a real script printed stays text, wherever it is shown."""

from xml.etree import ElementTree

import pytest
import requests
from markdown_it import MarkdownIt
from playwright.sync_api import expect

from tests.support.measured_site import HOSTILE

pytestmark = pytest.mark.real

SPELLED_OUT = r"\x1b]0;taken\x07\x1b[2J\u202e\x00\xff"
COMMANDS = [
    ("list",),
    ("show", "hostile"),
    ("show", "hostile", "--raw"),
    ("show", "hostile", "--against", "gnu"),
    ("show", "hostile", "--match", "`tick` \\| .*"),
    ("show", "--on", "gnu@9.1"),
    ("diff", "gnu@9.1", "uutils@0.0.17"),
    ("search", "`tick` |"),
    ("changes",),
]
OUR_MARKUP = {
    "heading",
    "paragraph",
    "inline",
    "text",
    "strong",
    "code",
    "fence",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


def is_plain(text):
    return text.replace("\n", "").replace("\t", "").isprintable()


@pytest.mark.smoke
def test_a_page_spells_out_what_would_hide_or_reorder_text(site, page):
    page.goto(site.url)
    expect(page.get_by_role("region", name="Newest changes")).to_contain_text(HOSTILE)
    page.get_by_role("table").get_by_role("link", name=HOSTILE).first.click()
    page.wait_for_url("**/reproducers/**")
    assert page.locator("article pre").first.inner_text() == f"{HOSTILE}{SPELLED_OUT}\n```"
    page.locator("article h3 a").first.click()
    page.wait_for_url("**/outcomes/*")
    assert HOSTILE + SPELLED_OUT in page.inner_text("main")
    assert (page.title().startswith("<script>"), page.locator("main script, main img").count()) == (True, 0)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_no_escape_reaches_a_terminal(site, command):
    printed = site.crossver(*command).stdout
    assert HOSTILE in printed
    assert is_plain(printed)


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_markdown_holds_no_markup_but_its_own(site, command):
    printed = site.crossver(*command, "--format", "markdown").stdout
    blocks = MarkdownIt().enable("table").parse(printed)
    tokens = [token for block in blocks for token in (block, *(block.children or ())) if token.content != "<!-- -->"]
    assert {token.type.split("_")[0] for token in tokens} <= OUR_MARKUP
    assert HOSTILE in "".join(token.content for token in tokens if token.type != "inline")
    assert is_plain(printed)


def test_the_feed_is_well_formed_and_its_entries_are_text(site):
    feed = ElementTree.fromstring(requests.get(f"{site.url}changes.atom", timeout=60).content)
    entries = feed.findall("{*}entry")
    assert any(HOSTILE in entry.findtext("{*}title") for entry in entries)
    assert len({entry.findtext("{*}id") for entry in entries}) == len(entries) == 3
    assert {each.tag.partition("}")[2] for entry in entries for each in entry.iter()} == {
        *("entry", "id", "title", "updated", "link", "summary")
    }


def test_a_badge_holds_a_hostile_name_as_text(site):
    name = "<a onload='x'>&\"?#"
    site.crossver("run", site.crossver.write(f"{name}.sh", "true"), "--on", "gnu@9.1")
    badge = requests.get(f"{site.url}badges/cases/{requests.utils.quote(name)}.svg", timeout=60)
    assert [text.text for text in ElementTree.fromstring(badge.content).findall(".//{*}text")] == [
        name,
        "measured on 1 version",
    ]
    assert "drains on 3 of 3 versions" in requests.get(f"{site.url}badges/spank-missing-image.svg", timeout=60).text
