"""What a reader types is understood or refused, and only what was understood is carried into links."""

import re

import pytest
import requests
from playwright.sync_api import expect

PAGES = ["/", "/drains", "/targets", "/diff", "/search?q=option", "/changes", "/runs", "/reproducers/sample/one"]


def with_parameter(address, parameter):
    return f"{address}{'&' if '?' in address else '?'}{parameter}"


@pytest.mark.parametrize("address", PAGES)
def test_no_page_advises_the_demo_to_a_reader_who_looks_back(client_of, address):
    page = client_of().get(with_parameter(address, "as_of=2001-02"))
    assert page.status_code == 200
    assert "that is 2001-02-28 23:59 UTC" in page.text
    assert "crossver demo" not in page.text


@pytest.mark.parametrize(
    "address",
    [
        *(with_parameter(address, "as_of=refused") for address in PAGES),
        *(f"/?{name}=refused" for name in ("on", "tag", "subject", "divergent")),
        *(f"/reproducers/sample/one?{given}" for given in ("pattern=refused(", "param=refused=1", "against=refused")),
        "/changes?since=refused",
        "/diff?from=refused&to=gnu",
    ],
)
def test_a_refused_value_is_neither_announced_nor_carried_on(client_of, address):
    page = client_of().get(address)
    assert page.status_code in (400, 404)
    assert "what was known" not in page.text
    carried = re.findall(r'(?:href|src|action)="([^"]*)"|type="hidden"[^>]* value="([^"]*)"', page.text)
    assert carried
    assert not [each for each in carried if "refused" in "".join(each)]


def test_the_api_takes_a_list_and_a_time_in_words(client_of):
    answer = client_of().get("/api/v1/cells", query_string={"on": "gnu 9.1, 9.3; slurm-wlm 24.11", "as_of": "today"})
    assert sorted(cell["target"] for cell in answer.json["cells"]) == ["gnu@9.1", "gnu@9.3", "slurm@24.11"]


@pytest.mark.real
def test_a_filter_reaches_the_row_its_json_and_the_badge_on_the_clipboard(site, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{site.url}?q=ls --garbage&on=slurm 24.11.5, gnu 9.1, 9.7")
    page.get_by_role("link", name="What does ls say to an option that it does not know?").last.click()
    expect(page.get_by_text("The same on both targets; measured only on gnu 9.1, 9.7.", exact=True)).to_be_visible()
    json = page.get_by_role("link", name="JSON").evaluate("link => link.href")
    assert [cell["target"] for cell in requests.get(json, timeout=60).json()["cells"]] == ["gnu@9.1", "gnu@9.7"]

    badge = page.get_by_role("group").filter(has_text="Badge").last
    badge.get_by_text("Badge", exact=True).click()
    badge.get_by_role("button", name="Copy").click()
    expect(badge.get_by_role("button", name="Copied")).to_be_visible(timeout=60_000)
    copied = page.evaluate("navigator.clipboard.readText()")
    image, link = re.fullmatch(r"\[!\[crossver\]\(<(.+)>\)\]\(<(.+)>\)", copied).groups()
    assert "the same on 2 versions" in requests.get(image, timeout=60).text
    assert link == page.url.partition("#")[0]
