"""`bisect --source`, with real builds. tests/domain/targets/test_commit_search.py has the shapes of histories."""

import os
import signal

import pytest

from tests.support.histories import descendants, line, numbered, with_a_merge, write_history
from tests.workers.images.compiling.programs import home, program

SOURCE = '[[source]]\nname = "mine"\ngit = "../repo"\ntargets = "greet"\n'
SEARCH = "bisect", "cases/greeting.sh", "--source", "mine", "--range"


def site(folder, parents, greeting_of, script="greet"):
    write_history(folder / "repo", parents, lambda name: program(greeting_of(name)))
    crossver = home(folder, SOURCE)
    crossver.write("greeting.sh", script, 'subject = "greet"')
    return crossver


@pytest.mark.real
@pytest.mark.usefixtures("default_images")
def test_an_interrupted_search_of_64_commits_resumes_and_names_the_commit_in_10_builds(tmp_path):
    parents = with_a_merge()
    changed = descendants(parents, "s5")
    crossver = site(tmp_path, parents, lambda name: "broken" if name == "m36" else f'"{name in changed}"')

    with crossver.started(*SEARCH, "m0..m51") as first:
        tried = (said for said in first.stderr if said.startswith("trying"))
        assert [next(tried).split()[2] for _ in range(3)][:2] == ["m0", "m51"]
        os.killpg(first.pid, signal.SIGINT)
        assert "the same command resumes the search" in first.stderr.read()
    found = crossver.json(*SEARCH, "m0..m51")

    assert (found["conclusion"], found["subject"], found["before"]["subject"]) == ("found", "s5", "s4")
    assert [found[side]["cell"]["stdout"] for side in ("before", "after")] == ["False\n", "True\n"]
    assert [(each["subject"], "error" in each["reason"]) for each in found["skipped"]] == [("m36", True)]
    assert found["builds"] + 2 == found["tried"] <= 10
    assert crossver.json("runs", "list")["runs"] == []
    assert [each["image"] for each in crossver.json("targets", "list", "greet")["targets"]] == [None]


@pytest.mark.real
@pytest.mark.usefixtures("default_images")
def test_a_flaky_commit_is_not_trusted(tmp_path):
    script = "case $(greet) in m1) od -An -N16 -tx1 /dev/urandom ;; *) greet ;; esac"
    crossver = site(tmp_path, line(numbered("m", 0, 2)), lambda name: f'"{name}"', script)

    printed = crossver(*SEARCH, "m0..", code=3).stdout

    assert "It is at one of these 2" in printed
    assert "flaky: it did not do the same each time" in printed


@pytest.mark.real
@pytest.mark.usefixtures("default_images")
def test_a_search_for_one_check_passes_over_the_changes_of_another(tmp_path):
    crossver = site(tmp_path, line(numbered("m", 0, 2)), lambda name: f'"{name}"')
    script = "echo 1..2; for name in m1 m2; do [ $(greet) != $name ] || printf 'not '; echo ok not $name; done"
    crossver.write("greeting.sh", script, 'subject = "greet"\nchecks = "tap"')

    found = crossver.json(*SEARCH, "m0..", "--check", "not m2")

    assert (found["conclusion"], found["subject"], found["summary"]) == ("found", "m2", "not m2: pass → fail")


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (("--source", "mine", "--range", "m0..m1", "--check", "a"), '--check needs a script with "checks"'),
        (("--source", "mine"), "needs both --source SOURCE and --range"),
        (("--source", "trixie", "--range", "m0..m1"), "trixie has no commits, since it is not a git source; name mine"),
        (("--source", "mine", "--range", "m1..m0"), 'write "m0..m1"'),
        (("--source", "mine", "--range", "m0..m9"), 'has no branch, tag or commit "m9"'),
        (("--source", "mine", "--range", "m0..m1", "--on", "greet@1.0"), "--range chooses the versions"),
    ],
)
def test_a_wrong_question_is_refused_before_anything_is_built(tmp_path, words, said):
    crossver = site(tmp_path, line(["m0", "m1"]), lambda name: "0")

    assert said in crossver("bisect", "cases/greeting.sh", *words, code=2).stderr
