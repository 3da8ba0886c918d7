"""Every text answer says what sets a behaviour apart, and the JSON keeps its older keys."""

from dataclasses import replace

import click
import pytest

from crossver.app.queries.questions import ListRows, Show, Tabulate
from crossver.render.formats import FORMATS
from tests.support import samples
from tests.support.samples import cluster
from tests.support.stores import new_store


@pytest.fixture
def store(tmp_path):
    opened = new_store(tmp_path / "store.db")
    quiet = replace(cluster(), stdout="rc=0\n")
    does = {"slurm@22.05.8": quiet, "slurm@24.11.5": replace(quiet, stderr="srun: too few CPUs\n")}
    samples.run(opened, does, of=samples.reproducer("srun true"))
    yield opened
    opened.close()


@pytest.mark.parametrize("format", ["text", "markdown"])
@pytest.mark.parametrize(
    "question", [ListRows(), Show(name="one"), Tabulate(name="one")], ids=["list", "show", "table"]
)
def test_a_row_without_a_drain_says_what_differs_instead(store, question, format):
    text = click.unstyle(FORMATS[type(question)].printed(question.answer(store), format).text)
    assert "rc=0, no error text" in text
    assert "too few CPUs" in text
    assert "no drain" not in text


def test_a_tables_json_has_the_label_beside_the_headline(store):
    [table] = FORMATS[Tabulate].document(Tabulate(name="one").answer(store))["tables"]
    assert [(cell["headline"], cell["label"]) for cell in table["rows"][0]["cells"]] == [
        ("no drain", "rc=0, no error text"),
        ("no drain", "too few CPUs"),
    ]
