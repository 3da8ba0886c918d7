from dataclasses import replace

import pytest

from crossver.app.queries import questions
from crossver.domain.errors import InputError
from crossver.render.formats import FORMATS
from tests.app.queries.test_questions import ask, stems
from tests.support import samples
from tests.support.samples import cluster, prints


@pytest.fixture
def scripts(store):
    for stem, script in (("option", "ls --garbage"), ("other", "if false; then :; else cp --garbage; fi")):
        samples.run(
            store, {"gnu@9.1": prints("printed")}, of=replace(samples.reproducer(script, f"sample/{stem}"), title="")
        )
    drain = samples.reproducer("srun true", "sample/drain", "slurm")
    samples.run(store, {"slurm@22.05": cluster(), "slurm@24.11": cluster(True)}, of=drain)
    return store


@pytest.mark.parametrize(
    ("filters", "rows"),
    [
        ({"q": "ls --garbage"}, ["option"]),
        ({"q": "GARBAGE"}, ["option", "other"]),
        ({"q": "Made up"}, ["drain"]),
        ({"q": "made up", "on": "slurm 22.05"}, []),
        ({"q": "srun made"}, []),
        ({"q": "printed"}, []),
        ({"on": "slurm 24.11, gnu@latest"}, ["drain", "option", "other"]),
    ],
)
def test_the_text_filter_looks_in_scripts_and_in_the_reasons_of_the_versions_shown(scripts, filters, rows):
    assert stems(ask(scripts, questions.ListRows, **filters).rows) == rows


@pytest.mark.parametrize(
    ("kind", "given"), [(questions.ListRows, {"subject": "slurm"}), (questions.Show, {"name": "drain"})]
)
def test_a_measured_version_of_another_subject_is_never_called_not_measured(scripts, kind, given):
    assert not ask(scripts, kind, on="gnu@9.1.., slurm", **given).gaps
    with pytest.raises(InputError, match=r'"gnu@9\.1\.\." names no target of slurm.*it belongs to coreutils'):
        ask(scripts, kind, on="gnu@9.1..", **given)


def test_looking_back_before_the_first_run_advises_no_demo(scripts):
    printed = FORMATS[questions.ListRows].printed(ask(scripts, questions.ListRows, as_of="2001-02"), "text")
    assert printed.text.strip() == "Nothing had been measured by 2001-02-28 23:59 UTC."
