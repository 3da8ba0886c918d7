"""The Tab key, in a real bash on a terminal."""

import os
import pty
import re
import subprocess

import pytest

from tests.support.commands import Crossver

SETUP = r"""
PS1=
eval "$(_CROSSVER_COMPLETE=bash_source crossver)"
bind -x '"\C-t": printf "\n<<%s>>\n" "$READLINE_LINE"; READLINE_LINE='
echo '<<ready>>'
"""
CONFIG = '[[source]]\nname = "site"\nsuite = "trixie"\ntargets = ["slurm@25.05"]\n'


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    """Types some text and Tab, and returns the line that bash has then."""
    folder = tmp_path_factory.mktemp("completion")
    for name, text in {"bashrc": SETUP, "crossver.toml": CONFIG, "my plugin.sh": "", "plugins/check.sh": ""}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    crossver = Crossver(folder, CROSSVER_CACHE=str(folder / "cache"), CROSSVER_CONFIG="crossver.toml")
    path = f"{crossver.program.parent}:{crossver.env['PATH']}"
    env = crossver.env | {"PATH": path, "TERM": "dumb", "INPUTRC": os.devnull, "HISTFILE": os.devnull}
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    bash = subprocess.Popen(
        ["bash", "--rcfile", "bashrc", "-i"], cwd=folder, env=env, start_new_session=True, **streams
    )
    os.close(theirs)

    def reply():
        seen = ""
        while not (found := re.search("<<(.*)>>", seen)):
            seen += os.read(ours, 4096).decode()
        return found[1], seen

    def press(text):
        os.write(ours, f"crossver {text}\t\x14".encode())
        line, seen = reply()
        assert not re.search("Error|Traceback", seen), seen
        assert not (folder / "home").exists()
        assert not (folder / "cache").exists()
        return line.removeprefix("crossver ")

    try:
        reply()
        yield press
    finally:
        bash.kill()
        bash.wait()
        os.close(ours)


@pytest.mark.parametrize(
    ("typed", "added"),
    [
        ("dra", "ins "),
        ("runs wait 1 --su", "mmary "),
        ("run --format=ju", "nit "),
        ("run --on not-built-in --on slurm@25", ".05 "),
        ("ask --on=gnu@9.1..9.7", " "),
        ("diff gnu uutils@la", "test "),
        ("targets build slurm@25.05+", "site "),
        ("run ls-garb", "age "),
        ("show catalogue/spank-missing-i", "mage "),
        ("run plug", "ins/"),
        ("bisect my\\ p", "lugin.sh "),
        ("no-such-command --o", ""),
    ],
)
def test_tab_completes(tab, typed, added):
    assert tab(typed) == typed + added


def test_a_shell_that_is_not_known_is_refused(tmp_path):
    assert (
        "bash_source, zsh_source or fish_source" in Crossver(tmp_path, _CROSSVER_COMPLETE="csh_source")(code=2).stderr
    )
