"""The commands are run by a real shell. In place of measuring, its `crossver` reports what it was given."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from crossver.app.queries import questions
from crossver.app.queries.repeating import MAX_REPEATED_BYTES, commands_for
from crossver.app.reproducers.loading import catalogue, load_file, one_off
from crossver.domain.targets.selectors import parse_selector, subject_among
from crossver.render.formats import FORMATS
from tests.support import samples

REPORT = "crossver() { printf '%s\\0' \"$@\"; cat; }\n"


def received(commands, folder):
    """Returns the reproducer that crossver would read, and the arguments."""
    options = {"input": b"", "capture_output": True, "check": True, "env": os.environ | {"TMPDIR": str(folder)}}
    printed = subprocess.run(["sh", "-ec", REPORT + commands], **options).stdout
    *words, piped = printed.decode(errors="surrogateescape").split("\0")
    subject, fit = subject_among([parse_selector(words[2])]), "--no-fit" not in words
    read = one_off(piped, subject, fit=fit) if words[0] == "ask" else load_file(Path(words[-1]), subject, fit=fit)
    return read, words


def file_with(folder, header, files):
    (folder := folder / "it's $mine").mkdir()
    for name, content in {"job.sh": f"# /// crossver\n# {header}\n# ///\nls\n".encode(), **files}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o755 if name.endswith("tool") else 0o644)
    return load_file(folder / "job.sh")


@pytest.mark.parametrize(
    ("text", "subject", "fit"),
    [
        ("#!/bin/sh\n# /// crossver\n# timeout = 5\n# ///\necho '\t$HOME `id`'\nEND\nEND1", None, True),
        ("# /// crossver\n# timeout = 5\n# ///\necho '\udcff \\xff \x1b'", None, True),
        ("srun -N2 hostname", None, True),
        ("srun -N2 hostname", None, False),
        ("hostname", "slurm", True),
    ],
)
def test_a_one_off_comes_back_as_it_was(tmp_path, text, subject, fit):
    asked = one_off(text, subject, fit=fit)
    assert received(commands_for(asked, [], asked.rows), tmp_path)[0] == asked


@pytest.mark.parametrize("included", ["data", "."])
def test_markdown_holds_every_included_file_byte_for_byte(store, tmp_path, included):
    files = {
        "data/Makefile": b"all:\n\techo ```\n" + b"# a long file\n" * 100 + b"#" * 3000 + b"\n",
        "data/-a tool": b"#!/bin/sh\n",
        "data/binary": bytes(range(256)),
        "data/unended": b"it's",
        "data/empty": b"",
    }
    written = file_with(tmp_path, f'include = "{included}"', files)
    run = samples.run(store, {"gnu@9.1": samples.prints("a")}, of=written)
    for question in (questions.Show(name=written.id), questions.RunAnswer(run=run, fail_on=())):
        markdown = FORMATS[type(question)].printed(question.answer(store), "markdown").text
        commands = re.search(r"(?s)## Repeat it\n\n(`+)text\n(.*)\n\1\n", markdown)[2]
        read, words = received(commands, tmp_path)
        assert (read, words[:3]) == (written, ["run", "--on", "gnu@9.1"])


def test_only_the_rows_that_were_measured_are_repeated(tmp_path):
    written = file_with(tmp_path, 'params = { A = ["-x y", "z"], B = ["1", "2"] }', {})
    _, words = received(commands_for(written, ["gnu"], written.rows[:2]), tmp_path)
    assert words[3:-1] == ["--param", "A=-x y"]


def test_catalogue_entries_with_includes_come_back_as_they_were(tmp_path):
    entries = [entry for entry in catalogue() if entry.script.includes]
    assert entries
    for entry in entries:
        assert received(commands_for(entry, [], entry.rows), tmp_path)[0] == entry


def test_files_that_are_too_large_are_taken_from_the_record(tmp_path):
    written = file_with(tmp_path, 'include = "big"', {"big": b"x" * MAX_REPEATED_BYTES})
    assert commands_for(written, ["gnu"], written.rows).endswith(" --recorded -- 'it'\"'\"'s $mine/job'\n")
