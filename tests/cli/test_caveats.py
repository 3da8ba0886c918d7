"""Every answer that shows a cell shows its caveats."""

from dataclasses import replace

import pytest

from crossver.app.queries import changes, questions
from crossver.app.schedules.message import message_of
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.web.app import create_app
from tests.support import samples
from tests.support.stores import new_store

NO_LOOP = "no loop device"


@pytest.fixture
def mounted(tmp_path):
    """Returns a store, and a run in which one version began to drain after a failed mount."""
    store, of = new_store(tmp_path / "store.db"), samples.reproducer("srun true")
    drain = replace(samples.cluster(True), stderr="mount: m: failed to set up loop device for i.\n")
    samples.run(store, {"slurm@1": samples.cluster(), "slurm@2": samples.cluster()}, of=of)
    yield store, samples.run(store, {"slurm@1": samples.cluster(), "slurm@2": drain}, of=of)
    store.close()


def test_every_format_of_every_answer_has_the_caveat(mounted):
    store, run = mounted
    asked = [
        *(kind(name="one") for kind in (questions.Show, questions.Tabulate, questions.ShowRaw)),
        *(questions.ListRows(), questions.ListDrains(), questions.ListChanges(), questions.RunAnswer(run=run)),
        questions.Diff(from_=parse_selector("slurm@1"), to=parse_selector("slurm@2")),
        questions.Search(q="failed to set up loop device"),
    ]
    for question in asked:
        formats, view = FORMATS[type(question)], question.answer(store)
        for format in formats.names:
            assert NO_LOOP in formats.printed(view, format).text, (question, format)
    assert NO_LOOP in message_of(changes.news_of(store, run)).body


def test_every_page_has_the_caveat_and_no_headline_stands_bare(mounted):
    store, run = mounted
    client = create_app(store).test_client()
    [_, cell] = client.get("/api/v1/reproducers/sample/one").json["cells"]
    assert [caveat["kind"] for caveat in cell["caveats"]] == ["mount"]
    for address in (
        *("/", "/drains", "/changes", "/reproducers/sample/one", "/tables/sample/one", "/targets/slurm@2"),
        *("/diff?from=slurm@1&to=slurm@2", f"/runs/{run}", f"/outcomes/{cell['outcome']}"),
    ):
        page = client.get(address).text
        assert NO_LOOP in page, address
        assert ", with a caveat" in page, address


@pytest.mark.real
@pytest.mark.long
def test_a_real_prolog_that_mounts_has_a_caveat_and_a_defunct_option_is_shown(crossver):
    header = r"""
        setup = "printf '#!/bin/sh\\nmount -o loop /case/prolog /mnt\\n' > prolog; chmod +x prolog"
        [slurm]
        conf = { Prolog = "/case/prolog", CommunicationParameters = "NoAddrCache" }
    """
    path = crossver.write("mounts.sh", "sbatch --wrap true", header)
    old, new = crossver.json("run", path, "--on", "slurm@20.11", "--on", "slurm@24.11")["cells"]
    for cell in (old, new):
        assert (cell["drained"], [caveat["kind"] for caveat in cell["caveats"]]) == (True, ["mount"])
    assert old["obsolete_settings"] == []
    assert ["NoAddrCache" in line for line in new["obsolete_settings"]] == [True]


@pytest.mark.real
@pytest.mark.long
def test_a_diff_prefers_a_complete_build_and_names_it(crossver):
    crossver("run", "catalogue/inherits-default-acl", "--on", "gnu@9.1", "--on", "gnu@9.5", "--on", "uutils@0.0.17")
    found = crossver.json("diff", "gnu", "uutils")
    assert found["before"] == "gnu@9.1"
    assert "from the source bookworm" in found["builds"]["gnu@9.1"]
    assert {"COMMAND": "install -m 640"} in [each["params"] for each in found["differences"]]
    assert "built without ACL" in crossver("diff", "gnu@9.5", "uutils").stdout
