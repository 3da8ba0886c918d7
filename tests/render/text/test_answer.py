from dataclasses import replace

import click
import pytest

from crossver.app.queries.show import show
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.targets.selectors import parse_selector
from crossver.render.text import markdown, terminal
from crossver.render.text.answer import layout
from crossver.store.schema import open_store
from tests.support import samples
from tests.support.samples import prints

both_formats = pytest.mark.parametrize("renderer", [terminal, markdown], ids=["terminal", "markdown"])


@pytest.fixture
def store(tmp_path):
    opened = open_store(tmp_path / "store.db")
    yield opened
    opened.close()


def rendered(store, renderer, *on, **options):
    return click.unstyle(renderer.render(layout(show(store, "one", list(map(parse_selector, on)))), **options))


def test_a_terminal_aligns_the_versions_and_puts_output_beneath_them(store):
    samples.run(store, {"gnu@9.1": prints("a\n"), "gnu@9.4": prints("a\n"), "gnu@9.7": prints("b\n", 1)})
    assert rendered(store, terminal).splitlines()[1:] == [
        "  gnu 9.1, 9.4   a   exit 0",
        "    out │ a",
        "  gnu 9.7        exit 1, b",
        "    out │ b",
    ]


def test_markdown_holds_the_script_for_a_reader_who_did_not_run_it(store):
    samples.run(store, {"gnu@9.1": prints("a\n")}, of=samples.reproducer("true\nls -l"))
    expected = "```text\ntrue\nls -l\n```\n\n**gnu 9.1**: a, `exit 0`\n\nstdout:\n\n```text\na\n```"
    assert expected in rendered(store, markdown)
    assert "true" not in rendered(store, terminal, full=True).partition("\n")[2]


@both_formats
def test_the_line_that_sets_an_output_apart_is_shown_however_far_down_it_is(store, renderer):
    filler = "same\n" * 100
    samples.run(store, {"gnu@9.1": prints(f"{filler}older\n{filler}"), "gnu@9.7": prints(f"{filler}newer\n{filler}")})
    text = rendered(store, renderer)
    assert (text.count("older\n"), text.count("newer\n"), text.count("… 100 more lines")) == (1, 1, 2)


@both_formats
def test_a_missing_newline_is_mentioned_if_it_could_be_the_difference(store, renderer):
    samples.run(store, {"gnu@9.1": prints("a"), "gnu@9.7": prints("a\n")})
    assert rendered(store, renderer).count("(no newline at the end)") == 1


@both_formats
def test_behaviours_with_the_same_summary_and_output_show_the_part_that_differs(store, renderer):
    def job_exits(code):
        job = Job(state="FAILED", exit_code=code, signal=0, restarts=0)
        return replace(prints(""), nodes=(Node("n1", "idle", None, False),), jobs=(job,))

    samples.run(store, {"slurm@22.05.8": job_exits(1), "slurm@24.11.5": job_exits(2)}, of=samples.reproducer("sinfo"))
    text = rendered(store, renderer)
    assert [text.count(f"job FAILED, exit code {code}") for code in (1, 2)] == [1, 1]


def test_a_terminal_shows_the_output_of_a_failed_setup_only_when_asked(store):
    samples.run(store, {"gnu@9.1": replace(prints("chatter\nerror: no\n", 2), status=Status.SETUP_FAILED)})
    assert "chatter" not in rendered(store, terminal)
    assert "chatter" in rendered(store, terminal, full=True)
    assert "chatter" in rendered(store, markdown)


@both_formats
def test_a_gap_comes_before_the_nearest_versions(store, renderer):
    samples.run(store, {"gnu@9.1": prints("a\n")})
    text = rendered(store, renderer, "gnu@9.4")
    assert text.index("not measured; nearest: gnu 9.1") < text.index("The nearest measured") < text.index("exit 0")
