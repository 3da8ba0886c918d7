from dataclasses import replace

from crossver.app.queries import changes, questions
from crossver.app.schedules.message import message_of
from crossver.domain.reproducers.model import Include
from crossver.render.formats import FORMATS
from crossver.web.app import create_app
from tests.support import samples
from tests.support.samples import prints


def test_an_edit_is_shown_once_as_a_diff_beside_the_line_that_it_added(store):
    samples.run(store, {"gnu@9.1": prints("1.0\n"), "gnu@9.7": prints("2\n")}, of=samples.reproducer("ls\nls 1.0"))
    after = {"gnu@9.1": prints("0.9\n1.0\n"), "gnu@9.7": prints("0.9\n2\n")}
    samples.run(store, after, of=samples.reproducer("ls\nls 0.9\nls 1.0"))
    found = questions.ListChanges().answer(store)
    assert [(each.summary, each.edits) for each in found.changes] == 2 * [
        ("not printed: 0.9 → 0.9", {"one.sh": "  ls\n+ ls 0.9\n  ls 1.0"})
    ]
    for format in ("text", "markdown"):
        assert FORMATS[questions.ListChanges].printed(found, format).text.count("+ ls 0.9") == 1
    assert create_app(store).test_client().get("/changes").text.count("+ ls 0.9") == 1


def test_an_edit_of_an_include_names_that_file(store):
    plain = samples.reproducer()
    for text in ("a", "b"):
        script = replace(plain.script, includes=(Include("data", text.encode()),))
        samples.run(store, {"gnu@9.1": prints(text)}, of=replace(plain, script=script))
    assert [each.edits for each in changes.changes_since(store, None)] == [{"data": "- a\n+ b"}]


def test_versions_are_listed_in_order_however_they_were_measured(store):
    names = ["gnu@9.10", "gnu@8.32", "gnu@9.7"]
    samples.run(store, dict.fromkeys(names, prints("a")))
    run = samples.request(store, *names)
    while tickets := list(iter(lambda: samples.claim(store, run), None)):
        for ticket in sorted(tickets, key=lambda ticket: ticket.cell.target, reverse=True):
            samples.record(store, ticket, prints("b"))
    [change] = changes.changes_of(store, run)
    assert change.events != change.by_version
    listed = create_app(store).test_client().get("/api/v1/changes").json["changes"]
    assert [each["target"] for each in listed] == ["gnu@8.32", "gnu@9.7", "gnu@9.10"]


def test_a_long_first_side_does_not_push_the_second_out_of_a_notification(store):
    drained = samples.cluster(True)
    before = replace(drained, nodes=(replace(drained.nodes[0], reason="why " * 100),))
    of = samples.reproducer(subject="slurm")
    samples.run(store, {"slurm@1": before}, of=of)
    run = samples.run(store, {"slurm@1": samples.cluster()}, of=of)
    assert "… → no drain\n" in message_of(changes.news_of(store, run)).body
