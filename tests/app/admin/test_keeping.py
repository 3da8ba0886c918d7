import pytest

from crossver.app.admin import keeping
from crossver.app.queries import evidence, show
from crossver.app.queries.changes import changes_since
from crossver.app.queries.matrix import matrix
from crossver.app.reproducers.loading import one_off
from crossver.app.reproducers.recalling import recall
from crossver.domain.errors import InputError
from crossver.store.events import integrity
from crossver.store.events.log import last_event_time, last_position
from crossver.store.schema import open_store
from tests.store.bundles.forging import send
from tests.support import samples
from tests.support.samples import prints

TITLED = samples.reproducer('# /// crossver\n# title = "From the header"\n# ///\nls')


def ask(store, text="a", **options):
    return samples.run(store, {"gnu@9.1": prints(text)}, **{"of": TITLED, "kept": False} | options)


def present(store):
    with store.read() as tx:
        return last_event_time(tx)


def titles_in_the_matrix(store, as_of=None):
    return [row.reproducer.title for row in matrix(store, as_of).rows]


def test_a_one_off_is_kept_renamed_and_taken_out_and_the_past_stays_as_it_was(store):
    ask(store)
    moments = [present(store)]
    for title in (None, "First", "  Second \n name "):
        keeping.keep(store, "one", title)
        moments.append(present(store))
    keeping.unkeep(store, "one")
    ask(store)
    moments.append(present(store))
    keeping.keep(store, "one")
    expected = [[], ["From the header"], ["First"], ["Second name"], [], ["Second name"]]
    assert [titles_in_the_matrix(store, as_of) for as_of in (*moments, None)] == expected


def test_the_title_shows_in_every_answer_and_changes_no_revision_or_key(store):
    run = ask(store)
    [before] = show.show(store, "one").results
    keeping.keep(store, "one", "Mine")
    [after] = show.show(store, "one").results
    assert (after.record, after.stale) == (before.record, False)
    ask(store, "b", of=recall(store, ["one"]).reproducers[0], kept=True)
    shown = [
        after.reproducer,
        show.answer_of_run(store, run).sections[0],
        evidence.of_outcome(store, after.record.id).result.reproducer,
        changes_since(store, None)[0].reproducer,
    ]
    assert [each.title for each in shown] == ["Mine"] * 4


def test_keeping_survives_an_export_an_import_and_a_rebuild(store, tmp_path):
    ask(store)
    keeping.keep(store, "one", "Mine")
    while_kept = present(store)
    ask(store, of=recall(store, ["one"]).reproducers[0], kept=True)
    keeping.unkeep(store, "one")
    other = open_store(tmp_path / "other.db")
    send(store, other, tmp_path)
    for each in (store, other):
        integrity.rebuild(each)
        assert integrity.verify(each).faults == []
        assert (titles_in_the_matrix(each, while_kept), titles_in_the_matrix(each)) == (["Mine"], [])
    other.close()


def test_doing_the_same_again_records_nothing(store):
    ask(store)
    with store.read() as tx:
        before = last_position(tx)
    for _ in range(2):
        keeping.keep(store, "one", "x" * 200)
    for _ in range(2):
        keeping.unkeep(store, "one")
    with store.read() as tx:
        assert last_position(tx) == before + 2


@pytest.mark.parametrize("title", ["", " ", "x" * 201, "a\x1b[2J"])
def test_a_bad_title_keeps_nothing(store, title):
    ask(store)
    with pytest.raises(InputError, match="title"):
        keeping.keep(store, "one", title)
    assert titles_in_the_matrix(store) == []


def test_a_file_is_neither_renamed_nor_taken_out(store):
    ask(store, kept=True)
    with pytest.raises(InputError, match='set "title" in its header'):
        keeping.keep(store, "one", "Mine")
    with pytest.raises(InputError, match="only a one-off"):
        keeping.unkeep(store, "one")
    assert titles_in_the_matrix(store) == ["From the header"]


@pytest.mark.parametrize(
    ("options", "title"),
    [
        ("#SBATCH --job-name=align  # the name", "align"),
        ("#SBATCH -N2 -J 'two words'", "two words"),
        ('#SBATCH -Jfirst\n#SBATCH --job-name "last"', "last"),
        ("#SBATCH -N2 # -J commented", "srun hostname"),
        ("##SBATCH -J disabled", "srun hostname"),
        ("#SBATCH --job-name=", "srun hostname"),
    ],
)
def test_a_batch_script_is_titled_by_its_job_name(options, title):
    assert one_off(f"#!/bin/sh\n{options}\nsrun  hostname\n#SBATCH -J late", None).title == title
