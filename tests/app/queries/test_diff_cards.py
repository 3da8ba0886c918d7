from dataclasses import replace

import pytest

from crossver.app.queries import questions
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.web.app import create_app
from tests.support import samples
from tests.support.samples import cluster
from tests.support.stores import new_store

FATAL = "srun: fatal: two variables disagree"
FAILS = replace(cluster(job="FAILED"), stdout=f"{FATAL}\n")


def measure(store, name, before, after, *header, **options):
    lines = "".join(f"# {line}\n" for line in (f"title = 'Is it {name}?'", *header))
    of = samples.reproducer(f"# /// crossver\n{lines}# ///\nsrun true", f"sample/{name}")
    samples.run(store, {"slurm@1": before, "slurm@2": after}, of=of, **options)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    store = new_store(tmp_path_factory.mktemp("diff") / "store.db")
    measure(store, "built", Behaviour(Status.SETUP_FAILED, 1, "", "p.c:1:1: error: no\n"), cluster(True))
    measure(store, "failing", cluster(), FAILS)
    measure(store, "flaky", cluster(), [cluster(True), cluster()], repeat=2)
    measure(store, "mended", FAILS, cluster())
    measure(store, "racy", cluster(), FAILS, "race = 'who comes first'")
    rows = [*(replace(FAILS, exit_code=code) for code in (1, 2, 3)), cluster(True)]
    measure(store, "rows", cluster(), rows, "[params]", "N = ['a', 'b', 'c', 'd']")
    yield store
    store.close()


def printed(store, format):
    found = questions.Diff(from_=parse_selector("slurm@1"), to=parse_selector("slurm@2")).answer(store)
    return found, FORMATS[questions.Diff].printed(found, format).text


def test_each_reproducer_has_one_card_under_its_effect_and_a_new_drain_leads(upgraded):
    found, _ = printed(upgraded, "text")
    assert [(each.name, [card.title for card in each.cards], each.may_fail) for each in found.categories] == [
        ("now fails", ["Is it rows?", "Is it failing?"], 0),
        ("now works", ["Is it mended?"], 0),
        ("could not run before", ["Is it built?"], 0),
        ("set apart", ["Is it flaky?", "Is it racy?"], 2),
    ]
    card = found.categories[0].cards[0]
    assert (card.new_drains, card.differences[0].summary) == (1, "no drain → DRAINS (n1 drained: made up)")


def test_the_terminal_counts_the_rows_that_markdown_lists(upgraded):
    (_, text), (_, markdown) = printed(upgraded, "text"), printed(upgraded, "markdown")
    assert (text.count("N="), markdown.count("N=")) == (2, 4)
    assert "… and 2 more rows" in text
    for words in (FATAL, "a race: who comes first", "sometimes DRAINS", "set apart 2, of which 2 may fail"):
        assert words in text
        assert words in markdown


def test_json_has_the_effect_and_the_doubts_beside_the_kind(upgraded):
    found = create_app(upgraded).test_client().get("/api/v1/diff?from=slurm@1&to=slurm@2").json["differences"]
    by_title = {each["title"]: (each["kind"], each["effect"], each["doubts"], each["error"]) for each in found}
    assert by_title["Is it built?"] == ("new-drain", "could-not-run-before", [], None)
    assert by_title["Is it racy?"] == ("cluster", "now-fails", ["race"], FATAL)


def test_the_markdown_route_gives_what_the_command_prints(upgraded):
    client = create_app(upgraded).test_client()
    assert client.get("/diff.md?from=slurm@1&to=slurm@2").text == printed(upgraded, "markdown")[1]
    assert client.get("/diff.md?from=slurm@1").status_code == 400
