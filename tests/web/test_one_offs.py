"""Keeping a one-off and repeating a measurement, in Chromium. The service has a record of its own."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.commands import Crossver
from tests.support.measured_site import TOKEN

pytestmark = pytest.mark.real

BOTH = "--on", "gnu@9.1", "--on", "uutils@0.0.30"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    crossver = Crossver(tmp_path_factory.mktemp("one-offs"), CROSSVER_TOKEN=TOKEN)
    with crossver.serving() as url:
        yield crossver, url


def copied_commands(page):
    page.get_by_role("heading", name="Repeat it").locator("xpath=following::button[.='Copy']").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def pasted(machine, commands):
    """Runs the commands in a shell, and returns the id of the run that they started."""
    path = f"{machine.program.parent}{os.pathsep}{os.environ['PATH']}"
    env = machine.env | {"PATH": path, "TMPDIR": str(machine.folder)}
    done = subprocess.run(["bash", "-e"], input=commands, env=env, cwd=machine.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return machine.json("runs", "list")["runs"][0]["id"]


def facts(cell):
    return {key: cell[key] for key in ("reproducer", "revision", "key", "behaviour", "stdout", "stderr")}


def measured(crossver, kind):
    if kind == "one-off":
        return crossver.json("ask", '# /// crossver\n# setup = "echo set up > a"\n# ///\ncat a; ls --garbage', *BOTH)
    header = """include = ["data"]\nparams = { A = ["plain", "-it's $two=words"] }"""
    case = crossver.write("with files.sh", 'data/tool "$A"; od -An -c data/bytes; ls --garbage', header)
    (data := crossver.folder / "cases/data").mkdir()
    (data / "bytes").write_bytes(b"\0\xff\r")
    (data / "tool").write_text('#!/bin/sh\n\techo "<$1>"\n')
    (data / "tool").chmod(0o755)
    return crossver.json("run", case, *BOTH)


@pytest.mark.parametrize("kind", ["one-off", "file"])
def test_the_commands_that_a_cell_and_a_run_give_repeat_them(served, page, tmp_path, kind):
    crossver, url = served
    cells = measured(crossver, kind)["cells"]
    assert len({cell["behaviour"] for cell in cells}) == len(cells) > 1

    page.goto(f"{url}outcomes/{cells[-1]['outcome']}")
    [again] = crossver.json("runs", "wait", pasted(crossver, copied_commands(page)))["cells"]
    assert facts(again) == facts(cells[-1])
    assert again["outcome"] != cells[-1]["outcome"]

    page.goto(f"{url}runs/{cells[0]['run']}")
    elsewhere = Crossver(tmp_path)
    repeated = elsewhere.json("runs", "wait", pasted(elsewhere, copied_commands(page)))["cells"]
    assert list(map(facts, repeated)) == list(map(facts, cells))


def test_a_flaky_one_off_is_kept_under_a_title_renamed_and_taken_out(served, page):
    crossver, url = served
    page.goto(f"{url}sign-in?next=/ask")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.get_by_role("textbox", name="Script").fill("mktemp -u tmp.XXXXXXXX")
    for version in ("9.1", "0.0.30"):
        page.get_by_label(version, exact=True).check()
    page.get_by_role("button", name="Measure").click()
    expect(page.get_by_role("status").filter(has_text="Finished")).to_have_text("Finished: flaky on both targets.")

    def titles_in_the_matrix():
        return [row["title"] for row in crossver.json("list")["rows"] if row["reproducer"].startswith("ask/")]

    title, heading = page.get_by_label("Title in the matrix"), page.get_by_role("heading", level=1)
    title.fill("x" * 201)
    page.get_by_role("button", name="Keep in the matrix").click()
    expect(page.get_by_role("alert")).to_contain_text("up to 200 characters")
    expect(title).to_have_value("x" * 201)
    for words, button in (("A first title", "Keep in the matrix"), ("<b>Random</b> names", "Rename")):
        title.fill(words)
        page.get_by_role("button", name=button).click()
        expect(heading).to_have_text(words)
    assert titles_in_the_matrix() == ["<b>Random</b> names"]

    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="<b>Random</b> names").click()
    page.get_by_role("button", name="Take out of the matrix").click()
    expect(page.get_by_role("main")).to_contain_text("it is not in the matrix")
    assert titles_in_the_matrix() == []
