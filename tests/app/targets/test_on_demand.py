"""Sources that are kept out of default runs, on made-up records."""

from dataclasses import replace

import pytest

from crossver.app.queries import questions
from crossver.app.runs.request import RunOptions, request_run
from crossver.app.targets.backfill import backfill_after_schedule
from crossver.app.targets.images import full_listing, shared_offer
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.targets.typed_selectors import read_selectors
from crossver.render.formats import FORMATS
from crossver.web.app import create_app
from tests.support import samples

OLD, NEW = "slurm@22.05.8+bookworm", "slurm@24.11.5+trixie"
BETWEEN, PATCHED, NEXT = "slurm@23.11.4+between", "slurm@24.11.7+patched", "slurm@25.05.1+next"


def offer(on_demand=("between", "patched", "next")):
    found = samples.offer(OLD, NEW, BETWEEN, PATCHED, NEXT)
    return replace(found, sources=[replace(each, on_demand=each.name in on_demand) for each in found.sources])


def script(header="", id="sample/one"):
    return samples.reproducer(f"# /// crossver\n# {header}\n# ///\nsinfo", id, "slurm")


def selectors(on):
    return read_selectors(on) if on else ()


def run(store, on="", of=None, sources=None, options=None):
    id = request_run(store, Request([of or script()], selectors(on)), sources or offer(), options)
    while ticket := samples.claim(store, id):
        samples.record(store, ticket, samples.cluster(drained=True))
    return id


def printed(store, question, format="text"):
    return FORMATS[type(question)].printed(question.answer(store), format)


@pytest.mark.parametrize(
    ("header", "on", "expected"),
    [
        ("slurm", "", [OLD, NEW]),
        ("slurm", "slurm@24.11", [NEW]),
        ("slurm", "slurm@24.11..", [NEW]),
        ("slurm", "slurm@24.11.7", [PATCHED]),
        ("slurm", "slurm@23.11", [BETWEEN]),
        ("slurm", "slurm+next", [NEXT]),
        ("slurm", "slurm@latest", [NEW]),
        ("slurm", "slurm@latest, slurm+next", [NEW, NEXT]),
        ("slurm@24.11..", "slurm+patched", [PATCHED]),
        ("slurm@22.05", "slurm+patched", []),
        ("slurm@25.05", "", [NEXT]),
        ("slurm@25.05", "slurm", [NEXT]),
        ("slurm@latest", "", [NEW]),
    ],
)
def test_a_run_takes_it_only_by_its_source_or_by_a_version_that_no_other_has(header, on, expected):
    request, found = Request([], selectors(on)).among(offer().sources), offer()
    assert [each.selector for each in request.targets_of(script(f'targets = "{header}"'), found.targets)] == expected


def test_one_header_does_not_bring_it_in_for_the_others_and_nor_does_a_role():
    own = script('targets = "slurm+next"', "sample/own")
    mixed = script('slurm.versions = { nodes = "slurm@24.11", clients = "slurm@23.11" }', "sample/mixed")
    request = Request([own, mixed]).among(offer().sources)
    assert [each.selector for each in request.chosen(offer().targets, ())["sample/mixed"]] == [OLD, NEW]
    assert {each.selector for each in request.all_targets(offer().targets, ())} == {OLD, NEW, BETWEEN, NEXT}


def test_a_rehearsal_neither_ends_at_it_nor_passes_through_it():
    found = Rehearsal("site", "slurm@22.05", "slurm@latest").among(offer().targets, (), offer().on_demand)
    assert (found.new_target.selector, found.between) == (NEW, ())


def test_it_stays_in_answers_and_leaves_none_incomplete(store):
    assert questions.RunAnswer(run=run(store)).answer(store).answer.gaps == ()
    run(store, "slurm+next", script(id="sample/experiment"))
    run(store, of=script(id="sample/experiment"))
    matrix = FORMATS[questions.ListRows].document(questions.ListRows().answer(store))
    assert matrix["targets"] == ["slurm@22.05.8", "slurm@24.11.5", "slurm@25.05.1"]
    assert [row["not_measured"] for row in matrix["rows"]] == [[], []]
    assert "not measured" not in printed(store, questions.ListDrains()).text
    assert 'title="not measured"' not in create_app(store).test_client().get("/").text
    assert questions.Show(name="one", on=selectors("slurm")).answer(store).gaps == []
    assert len(questions.Show(name="one", on=selectors("slurm@25.05")).answer(store).gaps) == 1
    assert "25.05.1" in printed(store, questions.Show(name="experiment", on=selectors("slurm"))).text


def test_it_does_not_move_latest_in_an_answer(store):
    run(store, "slurm, slurm+next")
    [old, latest], newest = selectors("slurm@22.05, slurm@latest"), samples.target(NEW)
    assert questions.Show(name="one", on=[latest]).answer(store).sections[0].targets == [newest]
    assert questions.ListRows(on=[latest]).answer(store).grids[0].targets == [newest]
    assert questions.Diff(from_=old, to=latest).answer(store).after == newest


def test_the_list_marks_it_and_follows_an_edit_of_the_flag(store):
    def marked(listing):
        targets = FORMATS[questions.ListTargets].document(listing)["targets"]
        assert not any(each["retired"] for each in targets)
        return [each["source"] for each in targets if each["on_demand"]]

    run(store)
    assert marked(questions.ListTargets().answer(store)) == ["between", "patched", "next"]
    assert printed(store, questions.ListTargets()).text.count(", on demand") == 3
    edited = offer(["trixie"])
    assert shared_offer(store, edited.sources).unbuilt == []
    assert marked(full_listing(store, edited, ())) == ["trixie"]
    run(store, sources=edited)
    assert marked(questions.ListTargets().answer(store)) == ["trixie"]


@pytest.mark.parametrize("on_demand", [True, False])
def test_a_schedule_that_names_it_starts_no_backfill(store, on_demand):
    run(store, of=script(id="sample/kept"), sources=samples.offer(OLD))
    sources = offer(["next"] * on_demand)
    id = request_run(
        store, Request([script()], selectors("slurm+next")), replace(sources, images={}), RunOptions(Trigger.SCHEDULE)
    )
    run(store, "slurm@22.05", sources=sources)
    while ticket := samples.claim(store, id):
        samples.record(store, ticket, samples.cluster())
    assert bool(backfill_after_schedule(store, id, sources.sources)) is not on_demand
