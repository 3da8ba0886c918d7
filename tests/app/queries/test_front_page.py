from dataclasses import replace

import pytest

from crossver.app.queries.front_page import front_page
from crossver.app.queries.questions import ListRows
from crossver.app.queries.topics import TITLES
from crossver.app.reproducers import catalogue_files
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.render.formats import FORMATS
from crossver.store.events.log import last_event_time
from tests.support import samples
from tests.support.samples import cluster, prints
from tests.support.stores import new_store


@pytest.fixture
def store(tmp_path):
    opened = new_store(tmp_path / "store.db")
    yield opened
    opened.close()


def on_slurm(store, id, *behaviours):
    versions = {f"slurm@2{number}.05": behaviour for number, behaviour in enumerate(behaviours)}
    samples.run(store, versions, of=samples.reproducer(id=id, subject="slurm"))


def test_every_folder_of_the_catalogue_has_a_title():
    assert {script.parent.name for script in catalogue_files.scripts()} == set(TITLES)


def test_a_topic_is_a_folder_of_the_catalogue_or_a_collection_and_the_users_own_come_first(store):
    for stem in ("low-cpus", "prolog-fails", "epilog-fails", "since-removed"):
        on_slurm(store, f"catalogue/{stem}", cluster(), cluster(stem == "prolog-fails"))
    for id in ("site/low-cpus", "ask/1234"):
        on_slurm(store, id, cluster())
    front = front_page(store, ListRows())
    topics = [(topic.title, topic.rows, topic.divergent, topic.draining) for topic in front.topics["slurm"]]
    assert topics == [
        ("Kept one-offs", 1, 0, 0),
        ("catalogue", 1, 0, 0),
        ("site", 1, 0, 0),
        ("Prologs, epilogs and health checks", 2, 1, 1),
        ("Nodes and their states", 1, 0, 0),
    ]
    listed = FORMATS[ListRows].printed(front.matrix, "text", False).text
    assert listed.index("Prologs, epilogs") < listed.index("catalogue/prolog-fails") < listed.index("Nodes and their")


def test_a_drain_that_depends_on_the_version_leads_and_a_failed_setup_spares_no_version(store):
    on_slurm(store, "a/always", Behaviour(Status.SETUP_FAILED, 1, "", ""), cluster(True))
    on_slurm(store, "b/mended", cluster(True), cluster())
    on_slurm(store, "c/new", cluster(), cluster(True))
    on_slurm(store, "d/never", cluster(), cluster())
    highlights = front_page(store, ListRows()).highlights
    spared = [(row.reproducer.id, [result.name for result in highlights.spared(row)]) for row in highlights.draining]
    assert spared == [("c/new", ["slurm@20.05"]), ("b/mended", ["slurm@21.05"]), ("a/always", [])]


def test_only_the_newest_changes_are_shown_and_none_from_after_the_time_asked_for(store):
    moments = []
    for night in range(7):
        samples.run(store, {"gnu@9.1": prints(f"night {night}")})
        with store.read() as tx:
            moments.append(last_event_time(tx))

    def changes(as_of):
        return [change.after.stdout for change in front_page(store, ListRows(as_of=as_of)).highlights.changes]

    assert changes(None) == ["night 6", "night 5", "night 4", "night 3"]
    assert changes(moments[1]) == ["night 1"]


def test_a_long_matrix_starts_folded_but_the_matches_of_a_filter_do_not(store):
    samples.run(store, {"gnu@9.1": prints("a")})
    assert not front_page(store, ListRows()).folded
    long = replace(samples.reproducer(id="sample/long"), params={"N": tuple(map(str, range(60)))})
    samples.run(store, {"gnu@9.1": prints("a")}, of=long)
    assert front_page(store, ListRows()).folded
    filtered = front_page(store, ListRows(q="sample"))
    assert (len(filtered.matrix.rows), filtered.folded, filtered.highlights) == (61, False, None)


def test_the_worst_changes_of_a_long_run_are_shown_although_they_were_confirmed_first(store):
    of = replace(samples.reproducer(id="a/long", subject="slurm"), params={"N": tuple(map(str, range(110)))})
    worst = {"0": cluster(job="FAILED"), "1": cluster(True)}
    for night in range(2):
        run = samples.request(store, "slurm@24.11", of=of)
        while ticket := samples.claim(store, run):
            row = ticket.cell.params["N"]
            usual = replace(cluster(job="FAILED" if row == "2" and not night else "COMPLETED"), stdout=f"{night}\n")
            samples.record(store, ticket, worst.get(row, usual) if night else usual)
    shown = [change.heading for change in front_page(store, ListRows()).highlights.changes]
    assert shown == ["new drain", "now fails", "now works", "differs"]
