"""Someone who has only the pages gets a pasted batch script to run."""

import pytest
from playwright.sync_api import expect

from tests.support.measured_site import TOKEN

pytestmark = pytest.mark.real

JOB = '#!/bin/bash\r\n#SBATCH -p bigmem --mem=64G\r\nsudo true\r\necho "$(id -un) in $SLURM_JOB_PARTITION"\r\n'


def test_a_pasted_batch_script_runs_by_following_what_the_pages_say(site, page):
    page.goto(f"{site.url}ask")
    script = page.get_by_role("textbox", name="Script")
    page.evaluate("text => navigator.clipboard.writeText(text)", JOB)
    script.press("Control+V")
    for version in ("24.11.5", "9.7"):
        page.get_by_label(version, exact=True).check()
    page.get_by_label("Token").fill(TOKEN)
    page.get_by_role("button", name="Sign in and measure").click()
    expect(page.get_by_role("alert")).to_contain_text("untick gnu 9.7")
    page.get_by_label("9.7", exact=True).uncheck()
    page.get_by_role("button", name="Measure").click()
    expect(page.get_by_role("main")).to_contain_text('Put user = "root" in the header instead')

    page.get_by_role("link", name="Edit and ask").click()
    expect(page.get_by_role("checkbox", checked=True)).to_have_accessible_name("24.11.5")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    header = page.evaluate("navigator.clipboard.readText()").replace("\n", '\n# user = "root"\n', 1)
    script.fill(header + script.input_value().replace("sudo ", ""))
    page.get_by_role("button", name="Measure").click()
    expect(page.locator("article pre")).to_have_text("root in bigmem")


def test_a_script_outlives_its_sign_in_without_javascript(site, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{site.url}sign-in?next=/ask")
        page.get_by_label("Token").fill(TOKEN)
        page.keyboard.press("Enter")
        page.get_by_role("textbox", name="Script").fill('cat <<END\n"outlived" <b>\tit\nEND')
        page.get_by_label("9.7", exact=True).check()
        context.clear_cookies()
        page.get_by_role("button", name="Measure").click()
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_role("button", name="Sign in and send it").click()
        expect(page.locator("article pre")).to_have_text('"outlived" <b>\tit')
