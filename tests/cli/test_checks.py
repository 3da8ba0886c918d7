"""A real script's checks, from the sandbox to every answer."""

from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.commands import Crossver

pytestmark = pytest.mark.real

ON = "--on", "gnu@9.1,busybox@1.35"
HOSTILE = "<img src=x onerror=alert(1)> `tick` | [a](b) \x1b[2J"
SUITE = f"""
echo 1..4; echo "started as $RANDOM" >&2
if ls --version 2>&1 | grep -q GNU; then echo 'ok 1 ls is from GNU'; else echo 'not ok 1 ls is from GNU'; fi
echo 'not ok 2 {HOSTILE}'; frobnicate 2>&1 | sed 's/^/# /'; echo '# </pre><script>alert(2)</script>'
echo 'ok 3 build 17'
ls --version >/dev/null 2>&1 && echo 'ok 4 last'
"""


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    crossver = Crossver(tmp_path_factory.mktemp("checks"))
    crossver.retire_forky()
    crossver("run", crossver.write("suite.sh", SUITE, 'checks = "tap"'), *ON, "--repeat", "2")
    return crossver


@pytest.mark.smoke
def test_a_cell_has_its_checks_and_says_that_its_suite_died(measured):
    gnu, busybox = measured.json("show", "suite")["cells"]
    assert [check["result"] for check in gnu["checks"]] == ["fail", "pass", "pass", "pass"]
    assert (gnu["checks"][0]["name"], gnu["exit_code"], gnu["flaky"], gnu["suite_errors"]) == (HOSTILE, 0, False, [])
    assert busybox["suite_errors"] == ["the suite died midway: it planned 4 checks, but reported 3"]
    assert "frobnicate" in gnu["check_messages"][HOSTILE]
    assert [caveat["kind"] for caveat in gnu["caveats"]] == ["program"]


def test_a_lone_cell_that_passes_every_check_says_so_once(crossver):
    suite = crossver.write("suite.sh", "echo 1..1; echo ok 1 fine", 'checks = "tap"')
    assert crossver("run", suite, "--on", "gnu@9.1").stdout.count("1 check passes") == 1


def test_names_and_messages_stay_text(measured):
    assert r"[a](b) \x1b[2J" in measured("show", "suite").stdout
    html = MarkdownIt().enable("table").render(measured("show", "suite", "--format", "markdown").stdout)
    assert not any(markup in html for markup in ("<img", "<script", '<a href="b"', "\x1b"))
    junit = measured("run", "cases/suite.sh", *ON, "--format", "junit", "--fail-on", "check", code=1).stdout
    assert HOSTILE.replace("\x1b", r"\x1b") in [each.get("name") for each in ElementTree.fromstring(junit).iter()]


def test_a_search_finds_the_chatter_that_is_not_compared(measured):
    assert measured.json("search", "started as")["hits"][0]["where"] == ["stderr"]


def test_the_pages_show_each_check_against_the_versions(measured, page):
    with measured.serving() as address:
        page.goto(f"{address.rstrip('/')}/reproducers/cases/suite")
        rows = page.locator("table.checks tbody tr:not(.messages)")
        assert [row.locator("td").all_inner_texts() for row in rows.all()] == [
            ["pass", "fail"],
            ["fail", "fail"],
            ["pass", "missing"],
        ]
        assert not page.locator("tr.messages").is_visible()
        rows.nth(1).locator("summary").click()
        assert "<script>alert(2)</script>" in page.locator("tr.messages:visible").inner_text()
        page.locator("table.checks thead a").first.click()
        assert "stderr, not compared" in page.locator("main").inner_text()
        assert page.locator("main img, main script").count() == 0


def test_checks_survive_a_bundle_and_can_then_be_masked_again_and_redacted(measured, crossver):
    measured("events", "export", str(bundle := crossver.folder / "checks.bundle"))
    crossver("events", "import", str(bundle))
    crossver(
        "renormalise", crossver.write("suite.sh", SUITE, "checks = 'tap'\n[[mask]]\nname = 'n'\npattern = '17|tick'")
    )
    gnu, _ = crossver.json("show", "suite")["cells"]
    assert {"name": "build <n>", "result": "pass"} in gnu["checks"]
    assert "frobnicate" in gnu["check_messages"][HOSTILE.replace("tick", "<n>")]
    crossver("redact", "suite", "--reason", "a test", "--yes")
    assert "ls is from GNU" not in crossver("show", "suite", "--raw", code=3).stdout
    crossver("events", "verify")
