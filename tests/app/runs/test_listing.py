import click

from crossver.app.admin import keeping
from crossver.app.queries.questions import ListRuns
from crossver.app.runs.finish import CANCELLED, cancel_run
from crossver.app.runs.request import request_run
from crossver.domain.plans import Request
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.web.static_site import write_site
from tests.support import samples


def listing(store):
    found = ListRuns().answer(store)
    return click.unstyle(FORMATS[ListRuns].printed(found, "text").text), FORMATS[ListRuns].document(found)["runs"]


def test_a_cancelled_measurement_is_not_done(store):
    run = samples.request(store, "gnu@9.1", "gnu@9.4", "gnu@9.7")
    samples.record(store, samples.claim(store, run), samples.prints("a"))
    cancel_run(store, run, CANCELLED)
    text, [listed] = listing(store)
    assert (listed["state"], listed["done"], listed["total"]) == ("cancelled", 1, 3)
    assert "cancelled  1 of 3" in text


def test_each_run_says_what_it_asked(store):
    samples.run(store, {"gnu@9.1": samples.prints("a")}, kept=False, on=[parse_selector("gnu@9.1")])
    keeping.keep(store, "one", "Mine")
    several = [samples.reproducer(f"echo {name}", f"sample/{name}") for name in "abc"]
    request_run(store, Request(several), samples.offer("gnu@9.1"))
    text, runs = listing(store)
    assert [run["asked"] for run in runs] == [
        {"reproducer": "sample/a", "title": "echo a", "reproducers": 3, "on": []},
        {"reproducer": "sample/one", "title": "Mine", "reproducers": 1, "on": ["gnu@9.1"]},
    ]
    assert [line.rpartition("  ")[2] for line in text.splitlines()[1:]] == [
        "3 reproducers, such as sample/a",
        "Mine (on gnu@9.1)",
    ]


def test_a_static_site_does_not_publish_what_a_one_off_asked(store, tmp_path):
    samples.run(store, {"gnu@9.1": samples.prints("a")}, of=samples.reproducer("echo private"), kept=False)
    write_site(store, tmp_path / "site", None)
    page = (tmp_path / "site/runs.html").read_text()
    assert "a one-off" in page
    assert "private" not in page
