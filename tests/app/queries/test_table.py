from dataclasses import replace

import click
import pytest

from crossver.app.queries.questions import Show, Tabulate
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Node, Status
from crossver.domain.targets.selectors import parse_selector
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import FORMATS
from crossver.web.app import create_app
from tests.domain.reproducers.headers import script
from tests.support import samples
from tests.support.samples import cluster
from tests.support.stores import new_store

OLD, NEW = "slurm@22.05.8", "slurm@26.05.5"
HEADER = """
[params]
HOOK = ["init", "exit"]
BY = ["srun", "sbatch"]

[[documented]]
source = "man spank"
says = "nothing drains"
on = "slurm@26.05"
drained = false
"""


@pytest.fixture
def store(tmp_path):
    opened = new_store(tmp_path / "store.db")
    yield opened
    opened.close()


def record(store, does, header=HEADER, on=(OLD, NEW), **options):
    run = samples.request(store, *on, of=samples.reproducer(script(header)), **options)
    while ticket := samples.claim(store, run):
        samples.record(store, ticket, does(*ticket.cell.params.values(), str(ticket.cell.target)))


def one_drain(*cell):
    return replace(cluster(drained=set(cell) == {"init", "sbatch", NEW}), stdout="callback ran\n")


def table(store, **asked):
    [found] = FORMATS[Tabulate].document(Tabulate(name="one", **asked).answer(store))["tables"]
    return found


def printed(store, format, **asked):
    return FORMATS[Tabulate].printed(Tabulate(name="one", **asked).answer(store), format)


def test_rows_that_behave_alike_fold_and_each_cell_has_the_manuals_mark(store):
    record(store, one_drain)
    found = table(store)
    assert [(row["params"], [(c["headline"], c["documented"]) for c in row["cells"]]) for row in found["rows"]] == [
        ({"HOOK": ["init"], "BY": ["srun"]}, [("no drain", "silent"), ("no drain", "agrees")]),
        ({"HOOK": ["init"], "BY": ["sbatch"]}, [("no drain", "silent"), ("DRAINS", "contradicts")]),
        ({"HOOK": ["exit"], "BY": ["srun", "sbatch"]}, [("no drain", "silent"), ("no drain", "agrees")]),
    ]
    drain = found["rows"][1]["cells"][1]
    assert drain["facts"] == ["job COMPLETED", "n1 drained: made up"]
    assert drain["contradicts"] == ["man spank: nothing drains"]
    assert len(found["rows"][2]["cells"][0]["outcomes"]) == 2


def test_output_that_every_cell_has_is_shown_once_and_a_line_that_differs_stays_in_its_cell(store):
    record(store, one_drain)
    assert table(store)["common_output"] == ["callback ran"]
    assert printed(store, "markdown").text.count("callback ran") == 1
    record(store, lambda *cell: replace(cluster(), stdout="NEVER RAN\n"), params={"HOOK": ("exit",), "BY": ("srun",)})
    found = table(store)
    assert found["common_output"] == []
    assert [row["cells"][0]["output"] for row in found["rows"]].count(["NEVER RAN"]) == 1


def test_a_cell_that_disagrees_with_itself_says_so(store):
    samples.run(store, {NEW: [cluster(), cluster(drained=True)]}, of=samples.reproducer("srun true"), repeat=2)
    assert table(store)["rows"][0]["cells"][0]["cautions"] == ["flaky"]


def test_rows_whose_output_differs_beyond_what_a_cell_shows_do_not_fold(store):
    record(store, lambda *cell: replace(cluster(), stdout="".join(f"{cell}\n" + "same\n" * 9)), on=[NEW])
    assert len(table(store)["rows"]) == 4


def test_a_cell_that_is_not_measured_is_not_folded_into_one_that_is(store):
    record(store, lambda *cell: cluster(), on=[NEW])
    record(store, lambda *cell: cluster(), on=[OLD], params={"BY": ("srun",)})
    rows = table(store)["rows"]
    assert [(row["params"]["BY"], row["cells"][0]["headline"]) for row in rows] == [
        (["srun"], "no drain"),
        (["sbatch"], "not measured"),
    ]
    assert printed(store, "text", on=[parse_selector("slurm@22.05")]).code is ExitCode.NOT_MEASURED


@pytest.mark.parametrize(
    ("stderr", "headline"),
    [("probe.c:3:9: error: 'X' undeclared\n", "does not compile"), ("mkdir: error: no room\n", "setup failed")],
)
def test_only_a_compilers_error_is_called_one(store, stderr, headline):
    record(store, lambda *cell: Behaviour(Status.SETUP_FAILED, 1, "", stderr))
    [row] = table(store)["rows"]
    assert {(cell["headline"], cell["documented"]) for cell in row["cells"]} == {(headline, None)}


def test_nodes_in_the_same_unusable_state_are_named_together(store):
    nodes = (*(Node(name, "down", "gone", False) for name in ("n1", "n3")), Node("n2", "idle", None, False))
    record(store, lambda *cell: replace(cluster(), nodes=nodes, jobs=(), exit_code=1), header="", on=[NEW])
    assert table(store)["rows"][0]["cells"][0]["facts"] == ["no job", "n1, n3 down: gone", "exit 1"]


def test_text_keeps_a_cell_under_its_version(store):
    record(store, one_drain)
    lines = click.unstyle(printed(store, "text").text).splitlines()
    column = next(line for line in lines if line.startswith("HOOK")).index("slurm 26.05.5")
    assert {"DRAINS", "n1 drained: made up", "≠ manual [1]"} < {line[column:] for line in lines}
    assert lines[-1] == "[1] man spank: nothing drains"


def test_output_cannot_break_out_of_its_cell(store):
    record(store, lambda *cell: replace(cluster(), stdout=f"<img src=x> | \x1b[2J {cell}\n"))
    rows = [line for line in printed(store, "markdown").text.splitlines() if line.startswith("|")]
    assert {row.replace("\\|", "").count("|") for row in rows} == {5}
    assert "\x1b[2J" not in printed(store, "text").text
    assert "&lt;img src=x&gt;" in create_app(store).test_client().get("/tables/one").text


def test_the_page_is_linked_from_the_reproducer_and_can_be_narrowed(store):
    record(store, one_drain)
    client = create_app(store).test_client()
    assert 'href="/tables/sample/one"' in client.get("/reproducers/one").text
    assert "≠ manual [1]" in client.get("/tables/sample/one").text
    assert "DRAINS" not in client.get("/tables/sample/one?param=HOOK=exit&param=").text
    assert client.get("/api/v1/tables/one").json["tables"] == [table(store)]
    assert client.get("/tables/two").status_code == 404


def test_a_contradiction_is_a_remark_and_a_key_but_no_failure(store):
    record(store, one_drain)
    answer = Show(name="one", param={"HOOK": ("init",), "BY": ("sbatch",)}).answer(store)
    shown = FORMATS[Show].printed(answer, "text")
    assert "contradicts man spank: nothing drains" in shown.text
    cell = FORMATS[Show].document(answer)["cells"][1]
    assert (cell["documented"]["accord"], cell["verdict"], shown.code) == ("contradicts", None, ExitCode.DONE)
