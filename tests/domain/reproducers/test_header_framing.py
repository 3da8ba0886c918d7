import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.errors import InputError
from tests.domain.reproducers.headers import read, refusal, script
from tests.domain.reproducers.test_header import WHOLE

CLEAN = script('title = "Café"\n\nsetup = """\nmake\n  all\n"""', "cat <<END\n  é \nEND")


def each_header_line(change):
    return re.sub(r"(?m)^#(?!!).*", lambda line: change(line[0]), CLEAN)


SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CRLF twice over": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 4),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "no last newline": CLEAN.rstrip(),
    "blank lines around": f"\n\n{CLEAN}\n \n",
    "indented header": each_header_line(lambda line: f"\t {line}"),
    "trailing spaces": each_header_line(lambda line: f"{line} \t"),
    "wider gap": each_header_line(lambda line: line.replace("# ", "#   ", 1)),
    "tight fences": CLEAN.replace("# ///", "#///"),
    "bare blank line": CLEAN.replace("#\n", "\n"),
    "shebang last": CLEAN.removeprefix("#!/bin/sh\n").replace("cat <<", "#!/bin/sh\ncat <<"),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_means_the_same_however_it_was_saved(way):
    assert replace(read(SAVED[way]), text="") == replace(read(CLEAN), text="")


def test_bytes_that_may_be_under_test_are_kept():
    found = read(b"printf '\xe9\r' | wc -m\nls\n")
    assert found.script.body == b"printf '\xe9\r' | wc -m\nls\n"
    assert "\\xe9" in found.text


@pytest.mark.parametrize(
    "opening",
    [
        *("# /// Crossver", "# // crossver", "# //// crossver", "## /// crossver", "/// crossver", "# /// crosver"),
        *("# /// crossver:", '# /// crossver title = "x"', "# \\\\\\ crossver", "# crossver ///", "# --- crossver"),
    ],
)
def test_a_header_that_is_nearly_right_is_not_taken_for_a_comment(opening):
    message = refusal(CLEAN.replace("# /// crossver", opening))
    assert message == 'job.sh:2: this does not open a header; write exactly "# /// crossver"'


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("set -e\n# ///\n# timeout = 5\n# ///", 3),
        ("cd /\n# /// xver\n# timeout = 5\n# ///", 3),
        ("# ///\n# timout = 5\n# ///", 2),
        ('# /// script\n# race = "x"\n# ///', 2),
        ("# [[documented]]  # the manual", 1),
        ("# [slurm.conf]", 1),
        ('#!/bin/sh\n# params.A = ["1"]', 2),
        ("# slurm.nodes = 2", 1),
        ("# crossver\n# timeout=5", 2),
        ("# crossver:\n#   timeout: 5", 2),
        ("# ```crossver\n# timout = 5\n# ```", 2),
        ("# /// crossver\n# [[expect]]\n# ///\n# exit_code = 3", 4),
        ("cd /\n# timeout = 5\n# /// crossver\n# ///", 2),
    ],
)
def test_a_key_that_misses_the_header_is_not_taken_for_a_comment(content, line):
    assert refusal(f"{content}\nls\n").startswith(f"job.sh:{line}: this looks like a line of a header")


@pytest.mark.parametrize("before", ["set -e ", "#!/bin/sh ", "\u200b", "\ufeff", "> ", "# "])
def test_an_opening_with_something_before_it_is_refused(before):
    assert refusal(f"\n{before}# /// crossver\n# ///\nls\n").startswith("job.sh:2: this does not open a header")


def test_a_header_below_code_is_read():
    found = read("set -e\n# /// crossver\n# timeout = 5\n# ///\nls\n").script
    assert (found.body, found.timeout) == (b"set -e\nls\n", 5)


@pytest.mark.parametrize(
    "comment",
    [
        "# crossver",
        "# Run with crossver",
        "# /usr/bin/crossver",
        "# ////////",
        '# title="x"',
        "# --- crossver demo ---",
        "# nodes = 2",
        "# user = 1000",
        "# title: a plain remark",
        "# crossver\n# Author: someone",
        "cd /\n# timeout = 5",
        '# /// script\n# dependencies = ["rich"]\n# ///',
        "echo '# /// crossver'",
    ],
)
def test_an_ordinary_comment_is_left_alone(comment):
    assert read(f"{comment}\nls\n").script.body == f"{comment}\nls\n".encode()


@pytest.mark.parametrize(
    ("content", "start"),
    [
        ('# /// crossver\n# title = "x"\nls\n', "1: the header is never closed"),
        ('# /// crossver\n# title = "x"\n# //\nls\n', "3: this does not close the header"),
        ('# /// crossver\n# title = "x"\n# //\n\nls\n', "3: this does not close the header"),
        ('# /// crossver\ntitle = "x"\n# ///\nls\n', "2: this line is inside the header"),
        (script("") + "# /// crossver\n# ///\n", "6: a second header"),
        (script("", "# [[expect]]\nls"), "5: this looks like a line of a header"),
        ('# /// script\n# title = "x"\n# ///\nls\n', "2: this looks like a line of a header"),
        ("# /// script\n# timeout=5\n# ///\nls\n", "2: this looks like a line of a header"),
        (f"\n```sh\n{CLEAN}```\n", "2: this is a Markdown fence"),
        (script('subject = ""'), '3: the subject "" must start'),
        ("", "1: the script is empty"),
        (script("", "# later"), "4: the script is empty"),
        (b"\x7fELF\x02\x00\x00", "1: a NUL byte"),
        ("ls\n".encode("utf-16-le"), "1: a NUL byte"),
        ("ls\n".encode("utf-16")[:-1], "1: the file is damaged UTF-16"),
        (CLEAN.encode("latin-1"), "3: the header is not UTF-8"),
    ],
)
def test_a_broken_file_names_its_line_and_cause(content, start):
    assert refusal(content).startswith(f"job.sh:{start}")


def read_or_refuse(content):
    try:
        return read(content).script.revision
    except InputError as error:
        message = str(error)
    assert re.match(r"job\.sh:[1-9]\d*: .+; ", message)
    assert message.isprintable()
    return None


@given(st.binary() | st.text().map(script))
def test_any_bytes_are_read_or_refused(content):
    read_or_refuse(content)


LINES = st.sampled_from(
    [*CLEAN.split("\n"), "# /// crossver", "#///", "# //", "# timeout = 5", "#timeout=5", "#SBATCH -N1", "cd /"]
)


@settings(max_examples=300)
@given(st.lists(LINES, max_size=8), st.sampled_from(["\r\n", "\r"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_any_lines_mean_the_same_however_they_are_saved(lines, ending, encoding):
    lines = [*lines, "ls", "pwd"]
    assert read_or_refuse(ending.join(lines).encode(encoding)) == read_or_refuse("\n".join(lines) + "\n")


PIECES = st.sampled_from([*"[]{}=,.#\"'\\\n\r\0 $(?*", '"""', "'''", "[[", "${", "# ///", "\\u001b"]) | st.text(
    max_size=3
)


@settings(max_examples=500)
@given(st.lists(st.tuples(st.integers(0, len(WHOLE)), st.integers(0, 6), PIECES), min_size=1, max_size=3))
def test_a_damaged_header_is_read_or_refused(edits):
    toml = WHOLE
    for at, cut, piece in edits:
        toml = toml[:at] + piece + toml[at + cut :]
    read_or_refuse(script(toml))


VALUES = st.recursive(
    st.sampled_from(["1", "-1", "1.5", "nan", "true", '""', '"x"', '"\\u0007"', "'(?'", "1979-05-27 07:32:00"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.tuples(st.sampled_from(["HOOK", "n1", '""', '"\\n"', "a.b"]), inner).map("{{ {0[0]} = {0[1]} }}".format)
    ),
    max_leaves=4,
)


@settings(max_examples=500)
@given(st.sampled_from([line for line in WHOLE.split("\n") if " = " in line]), VALUES)
def test_any_value_for_any_key_is_read_or_refused(line, value):
    read_or_refuse(script(WHOLE.replace(line, f"{line.partition(' = ')[0]} = {value}")))
