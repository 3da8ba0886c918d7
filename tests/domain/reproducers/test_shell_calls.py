import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.reproducers.shell_calls import builtins_called, calls_slurm, only_builtins


@pytest.mark.parametrize(
    "text",
    [
        *("srun true", "ls | sbatch", "true&&sinfo", "if ! squeue; then :; fi", "A=1 2>err /usr/bin/srun x"),
        *('id="$(sbatch job)"', "id=`sbatch job`", "cat <(sinfo)", "f() { srun x; }", "echo ${A:-$(sinfo)}"),
        *("timeout -s KILL 5 srun x", "env A=1 srun x", "bash -c 'ls; srun x'", 'eval "srun x"', "cluster settle"),
        *("case $a in b) srun x;; esac", "cat <<E\n$(sinfo)\nE", "cat <<E\nit's\nE\nsinfo", "echo $((1<<2))\nsinfo"),
        *("#!/bin/sh\n#SBATCH -N1\nhostname", "for a in b; do srun x; done", "echo a#b; sinfo"),
        *("script -qec 'srun x' /dev/null", "script --command='srun x'", "su bob -c sinfo", "bash -e -c sinfo"),
        *("watch -n 1 'squeue | wc'", "sudo -u bob sinfo", "trap 'scancel 1' EXIT", "bash <<E\nsrun x\nE"),
    ],
)
def test_a_slurm_command_is_found_wherever_it_would_run(text):
    assert calls_slurm(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        *("echo srun", "# srun x\nls", "ls # ; srun", "echo 'a; srun'", 'echo "a\nsrun"', "ls \\\n srun", "ls > srun"),
        *("cat <<E\nsrun x\nE", "cat <<'E'\n$(srun x)\nE", "case $a in\nsrun|sinfo) ls;;\nsbatch) ls;; esac"),
        *("for srun in sinfo; do ls; done", "a=(srun x)", "srun=1", "command -v srun", "srun() { ls; }; srun"),
        *("echo $(ls) srun", "env echo srun", "script -c ls srun", "grep -c srun"),
    ],
)
def test_a_mention_of_slurm_is_not_a_call(text):
    assert not calls_slurm(text.encode())


@pytest.mark.parametrize(
    ("text", "builtins", "only"),
    [
        ("printf '%q' a", ["printf"], True),
        ("cd /; [ -d a ] || echo no; echo $(pwd)", ["[", "echo", "pwd"], True),
        ("command printf a", ["printf"], True),
        ("for a in 1 2; do test $a; done", ["test"], True),
        ("[[ a && b ]] && echo 2>&1", ["echo"], True),
        ("echo a | sort", ["echo"], False),
        ('echo "$(date)"', ["echo"], False),
        ("$tool; true", ["true"], False),
        ("env printf a; /bin/echo b; timeout 1 true", [], False),
        ("ls echo # printf", [], False),
        ("cd /", [], False),
        ("#!/usr/bin/perl\nprintf 1", [], False),
        ("#!/usr/bin/env bash\nkill -l", ["kill"], True),
    ],
)
def test_builtins_are_told_from_the_tools_of_the_same_name(text, builtins, only):
    assert (builtins_called(text.encode()), only_builtins(text.encode())) == (builtins, only)


WORDS = [*"()<>;&|'\"`\\$#{}\n =", "$(", "((", "<<", "case", " in ", "esac", "sh", " -c ", "eval ", "env ", "[[ "]


@settings(max_examples=500)
@given(st.binary() | st.lists(st.sampled_from(WORDS)).map(lambda words: "".join(words).encode()))
def test_any_text_can_be_read(body):
    calls_slurm(body)
    assert builtins_called(body) or not only_builtins(body)


@pytest.mark.timeout(30)
@pytest.mark.parametrize("piece", ["$(", '"$(', "((", "${", "<<a\n$(", "a=(", "`", "eval ", "a["])
def test_endless_nesting_neither_overflows_nor_hangs(piece):
    assert not calls_slurm(piece.encode() * 20_000)
