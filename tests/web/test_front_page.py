"""The front page and the API's reference, as a reader sees them in Chromium."""

import json
import os
import subprocess
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from tests.support import samples
from tests.support.measured_site import NEW_DRAIN, TOKEN
from tests.support.samples import cluster, prints

pytestmark = pytest.mark.real


def test_the_first_screen_says_what_this_is_what_drains_and_what_changed(site, page):
    page.set_viewport_size({"width": 1440, "height": 800})
    page.goto(site.url)
    expect(page.get_by_text("crossver runs it on real Slurm and coreutils versions")).to_be_in_viewport()
    expect(page.get_by_role("region", name="Newest changes")).to_contain_text("the reproducer was edited")
    drain = page.get_by_role("region", name="What drains").get_by_role("listitem").first
    expect(drain).to_be_in_viewport()
    expect(drain).to_have_text(f"{NEW_DRAIN} drains on 24.11.5 not on 20.11.4 22.05.8")
    drain.get_by_role("link", name="22.05.8").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("slurm@22.05.8")


def test_a_search_leads_with_its_matches_and_offers_the_logs(served, page):
    page.goto(served)
    page.get_by_label("Search or ask").fill("sample/drain")
    page.keyboard.press("Enter")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    expect(page.get_by_role("rowheader")).to_be_in_viewport()
    expect(page.get_by_role("region", name="What drains")).to_have_count(0)
    page.get_by_role("link", name="every output and log").click()
    expect(page.get_by_label("Message")).to_have_value("sample/drain")


def test_without_javascript_topics_unfold_and_a_pasted_script_reaches_the_form_whole(filled, served, browser):
    long = replace(samples.reproducer(id="many/rows"), params={"N": tuple(map(str, range(60)))})
    samples.run(filled, {"gnu@9.1": prints("a")}, of=long)
    script = "#!/bin/bash\n#SBATCH -N 2\nsrun hostname & echo 'a+b=%20'"
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(served)
        expect(page.get_by_text("N=59")).to_be_hidden()
        page.get_by_text("0 of 60 rows divergent").click()
        expect(page.get_by_text("N=59")).to_be_visible()
        page.get_by_label("Search or ask").fill(script)
        page.get_by_role("button", name="Ask").click()
        expect(page.get_by_role("textbox", name="Script")).to_have_value(script)


def shell(command):
    settings = os.environ | {"CROSSVER_TOKEN": TOKEN, "no_proxy": "*"}
    return json.loads(subprocess.run(["sh", "-c", command], env=settings, capture_output=True, check=True).stdout)


def test_the_examples_of_the_api_work_as_they_are_copied(site, page):
    def copied(route):
        route.get_by_role("button", name="Copy").click()
        expect(route.get_by_role("button", name="Copied")).to_be_visible()
        return page.evaluate("navigator.clipboard.readText()")

    page.goto(f"{site.url}reference")
    routes = page.get_by_role("article")
    reads = [copied(route) for route in routes.filter(has_text="GET /api").all()]
    assert len(reads) > 15
    assert [command for command in reads if "/rehearsals/RUN" not in command and "error" in shell(command)] == []
    run = shell(copied(routes.filter(has_text="Queue a run")))["run"]
    page.goto(f"{site.url}runs/{run}")
    expect(page.get_by_role("main")).to_contain_text("unrecognized option '--garbage'", timeout=60_000)


def test_a_read_only_service_shows_a_pasted_script_as_it_was_typed_and_says_how_to_run_it(client_of):
    client = client_of(token=None)
    assert "This service is read-only" in client.get("/").text
    page = client.get("/", query_string={"q": "#SBATCH -N 2\r\nsrun hostname", "ask": 1}, follow_redirects=True).text
    assert "#SBATCH -N 2\nsrun hostname" in page
    assert "start it again with" in page


def test_an_offered_upgrade_skips_a_version_that_has_no_answer(filled, served, page):
    of = samples.reproducer(id="sample/upgrade", subject="slurm")
    samples.run(filled, {"slurm@22.05": cluster(), "slurm@23.02": None, "slurm@24.11": cluster(True)}, of=of)
    page.goto(served)
    offered = page.get_by_role("link", name="→ slurm@").all_inner_texts()
    assert offered == ["slurm@22.05 → slurm@24.11"]


def test_a_search_unfolds_its_further_rows_and_a_reproducers_links_stand_apart(filled, served, page):
    of = replace(samples.reproducer(id="many/rows"), params={"N": tuple("abcdefgh")}, link="https://example.org/")
    samples.run(filled, {"gnu@9.1": prints("disk quota exceeded")}, of=of)
    page.goto(f"{served}search?q=disk quota exceeded")
    assert not page.get_by_role("link", name="N=h").is_visible()
    page.get_by_text("2 more rows").click(timeout=10_000)
    page.get_by_role("link", name="N=h").click(timeout=10_000)
    assert "As a table Background" in page.get_by_role("main").inner_text()
