"""Redacting what was really measured, while a server in another process has it in its caches."""

import re
from pathlib import Path

import pytest
import requests

from tests.support import leaks
from tests.support.commands import Crossver
from tests.support.leaks import SECRET

pytestmark = pytest.mark.real

TOKEN = "a-token-that-is-long-enough"
ON = "--on", "gnu@9.7"


@pytest.fixture
def served(tmp_path, default_images):
    crossver = Crossver(tmp_path, CROSSVER_TOKEN=TOKEN)
    crossver.retire_forky()
    with crossver.serving() as url:
        yield crossver, url.rstrip("/")


def files_with_the_secret(crossver):
    return leaks.files_with([SECRET.encode()], Path(crossver.env["CROSSVER_HOME"]).iterdir())


def test_the_command_asks_first_and_a_running_server_stops_showing_the_secret(served):
    crossver, url = served
    [cell] = crossver.json("ask", f"echo password {SECRET}", *ON)["cells"]
    name = cell["reproducer"]
    crossver("keep", name, "--title", f"with {SECRET}")
    addresses = "/", "/runs", "/search?q=password", f"/reproducers/{name}", f"/outcomes/{cell['outcome']}"

    def showing():
        return [address for address in addresses if SECRET in requests.get(url + address).text]

    assert showing() == list(addresses)
    declined = crossver("redact", name, "--reason", "a leak", input="n\n", code=130)
    assert "1 outcome on gnu 9.7" in declined.stdout
    assert "add --yes" in crossver("redact", name, "--reason", "a leak", input="", code=2).stderr
    assert showing() == list(addresses)
    assert files_with_the_secret(crossver)

    remote = Crossver(crossver.folder, CROSSVER_URL=url)
    assert "token" in remote("redact", cell["outcome"], "--reason", "a leak", "--yes", code=2).stderr
    remote.env["CROSSVER_TOKEN"] = TOKEN
    assert (
        "The script and its parameters stay" in remote("redact", cell["outcome"], "--reason", "x", input="y\n").stdout
    )
    assert crossver.json("show", name, code=3)["cells"][0]["status"] == "redacted"

    crossver("redact", name, "--reason", "a leak", "--yes")
    assert showing() == []
    assert files_with_the_secret(crossver) == []
    assert "redacted: a leak" in requests.get(f"{url}/reproducers/{name}").text


def test_the_form_says_what_will_go_and_asks_without_javascript(served, browser):
    crossver, url = served
    crossver("run", crossver.write("login.sh", f"echo {SECRET}"), *ON)
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{url}/sign-in?next=/reproducers/cases/login")
        page.get_by_label("Token").fill(TOKEN)
        page.get_by_label("Token").press("Enter")
        page.get_by_role("button", name="Redact…").click()
        assert re.search(r"1 revision of the script.*\n1 outcome on gnu 9.7", page.inner_text("main"))
        page.get_by_role("link", name="No, leave it").click()
        assert SECRET in page.inner_text("main")
        page.get_by_role("button", name="Redact…").click()
        page.get_by_label("Why it must go").fill(" ")
        page.get_by_role("button", name="Yes, redact it").click()
        assert "a reason needs some words" in page.inner_text("main").lower()
        page.get_by_label("Why it must go").fill("a <b>leak</b>")
        page.get_by_role("button", name="Yes, redact it").click()
        assert page.inner_text("h1") == "redacted: a <b>leak</b>"
        assert SECRET not in page.content()
