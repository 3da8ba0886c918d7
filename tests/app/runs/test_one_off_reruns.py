from dataclasses import replace

import pytest

from crossver.app.queries import questions, show
from crossver.app.runs import request
from crossver.render.formats import FORMATS
from tests.support import samples
from tests.support.samples import prints

A, B = prints("a\n"), prints("b\n")
UP, DOWN = prints("n1\nn2\n"), prints("n2\nn1\n")
APART = "apart from the order of lines"
VARIES = f"{APART}, which varies from run to run"


def ask(store, *does, implementation="gnu", **options):
    behaviours = {f"{implementation}@9.{minor}": each for minor, each in enumerate(does)}
    return samples.run(store, behaviours, kept=False, **options)


@pytest.mark.parametrize(
    ("does", "measurements", "headline", "diverges"),
    [
        ([A, A], 2, "the same on both targets", False),
        ([A, A, B], 6, "2 behaviours on 3 targets", True),
        ([A, [B, A]], 4, "flaky, but the latest outcome is the same on 2 targets", False),
        ([A, [B, UP]], 4, "2 behaviours on 2 targets, flaky on 1", True),
        ([[A, B], [UP, A]], 4, "flaky on both targets", True),
        ([UP, [DOWN, UP]], 4, f"the same on both targets, {VARIES}", False),
        ([[UP, UP, DOWN], [DOWN, DOWN, UP]], 6, f"the same on both targets, {VARIES}", False),
        ([A, [UP, UP, DOWN], [DOWN, DOWN, UP]], 8, f"2 behaviours on 3 targets, {VARIES}", True),
        ([UP, DOWN], 10, "2 behaviours on 2 targets, which differ only in the order of lines", True),
        ([UP, [DOWN, None, None, None, None]], 10, "2 behaviours on 2 targets, which differ only in the order", True),
        ([A, None], 2, "measured on 1 target", False),
    ],
)
def test_a_difference_is_confirmed_and_the_headline_says_what_the_reruns_gave(
    store, does, measurements, headline, diverges
):
    run = ask(store, *does)
    assert request.progress_of(store, run) == (measurements, measurements)
    for answer in (show.answer_of_run(store, run), show.show(store, "one")):
        assert answer.sections[0].summary.startswith(headline)
        assert [row.diverges for row in answer.rows] == [diverges]
    report = questions.RunAnswer(run=run, fail_on=()).answer(store)
    assert len(FORMATS[questions.RunAnswer].document(report)["cells"]) == len(does)


def test_sruns_order_is_no_difference_even_if_every_rerun_agrees_by_chance(store):
    up, down = (replace(samples.cluster(), stdout=each.stdout) for each in (UP, DOWN))
    run = ask(store, up, down, implementation="slurm", of=samples.reproducer("srun -N2 hostname"))
    summary = show.answer_of_run(store, run).sections[0].summary
    assert summary == f"the same on both targets, {APART}, with a caveat; measured only on slurm 9.0, 9.1"


def test_a_cell_says_when_only_its_order_is_flaky(store):
    steady, flaky = show.answer_of_run(store, ask(store, UP, [DOWN, UP])).results
    assert (steady.cautions, flaky.cautions) == ([], ["flaky: only the order of its lines varies"])


def test_repeats_that_were_asked_for_count_as_reruns(store):
    assert request.progress_of(store, ask(store, A, B, repeat=2)) == (4, 4)


@pytest.mark.parametrize(
    ("targets", "headline"), [(1, "2 rows on 1 target"), (2, "2 rows on 2 targets: 0 differ between versions")]
)
def test_versions_are_said_not_to_differ_only_if_several_were_measured(store, targets, headline):
    two_rows = samples.reproducer('# /// crossver\n# subject = "coreutils"\n# params = { N = ["1", "2"] }\n# ///\nls')
    run = ask(store, *[A] * targets, of=two_rows)
    assert show.answer_of_run(store, run).sections[0].summary.partition(";")[0] == headline
