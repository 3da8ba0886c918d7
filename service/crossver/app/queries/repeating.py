"""Writes the shell commands that repeat a measurement on any machine, without the record that holds it."""

import base64
import posixpath
from collections.abc import Iterator, Sequence
from shlex import join, quote

from crossver.app.reproducers.loading import ONE_OFFS
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.reproducers.header import was_left_unfitted
from crossver.domain.reproducers.header.framing import header_of
from crossver.domain.reproducers.model import Include, Params, Reproducer
from crossver.domain.text.quoting import visible_lines

MAX_REPEATED_BYTES = 256 << 10
MAX_REPEATED_SCRIPTS = 10
"""An answer with more reproducers than this leaves their commands out."""


def commands_for(reproducer: Reproducer, on: Sequence[str], rows: Sequence[Params]) -> str:
    """Returns commands that write the script and its includes byte for byte, and run these rows on these targets."""
    if reproducer.redacted:
        return "# The script was redacted, so this cannot be repeated.\n"
    script = reproducer.script
    options = [word for name in on or [script.subject] for word in ("--on", name)]
    params = [word for pair in _narrowing(reproducer, rows) for word in ("--param", pair)]
    content = _content(reproducer)
    size = len(content) + sum(len(each.path) + len(each.content) for each in script.includes)
    if size > MAX_REPEATED_BYTES or script.checkout:
        command = join(["crossver", "run", *options, *params, "--recorded", "--", reproducer.id])
        what = "a checkout" if script.checkout else f"over {MAX_REPEATED_BYTES >> 10} KiB"
        return f"# The files are {what}, so this takes them from the record.\n{command}\n"
    options += ["--no-fit"] * was_left_unfitted(reproducer)
    collection = reproducer.id.partition("/")[0]
    if collection == ONE_OFFS and not script.includes:
        return _printing(content, f"| {join(['crossver', 'ask', *options, '-'])}")
    # A header may include its whole folder, and so the script itself, which must then be written only once.
    itself = [each for each in script.includes if "/" not in each.path and each.content.rstrip() == content.rstrip()]
    own = itself[0] if itself else Include(reproducer.file_name, content)
    files = dict.fromkeys([own, *script.includes])
    run = f"{join(['crossver', 'run', *options, *params])} {_place(own.path)}\n"
    return "".join([f"dir=$(mktemp -d)/{quote(collection)}\n", *_writing(list(files)), run])


def _narrowing(reproducer: Reproducer, rows: Sequence[Params]) -> Iterator[str]:
    for name in reproducer.params:
        values = dict.fromkeys(row[name] for row in rows)
        if len(values) < len({row[name] for row in reproducer.rows}):
            yield from (f"{name}={value}" for value in values)


def _content(reproducer: Reproducer) -> bytes:
    """The text spells out the bytes that are not UTF-8, so a script that has some is put together from its body."""
    body = reproducer.script.body
    return reproducer.text.encode() if as_text(body).encode() == body else header_of(reproducer.text).encode() + body


def _writing(files: Sequence[Include]) -> Iterator[str]:
    folders = dict.fromkeys(posixpath.dirname(file.path) for file in files)
    yield f"mkdir -p {' '.join(map(_place, folders))}\n"
    for file in files:
        yield _printing(file.content, f"> {_place(file.path)}")
    if executable := [_place(file.path) for file in files if file.executable]:
        yield f"chmod +x {' '.join(executable)}\n"


def _place(path: str) -> str:
    return f'"$dir"/{quote(path)}' if path else '"$dir"'


def _printing(content: bytes, redirection: str) -> str:
    """Returns a command that prints exactly these bytes. What a page or a terminal would alter goes as base64."""
    text, program = as_text(content), "cat"
    if text.encode() != content or visible_lines(text) != text:
        text, program = base64.encodebytes(content).decode(), "base64 -d"
    if not text.endswith("\n"):
        return f"printf %s {quote(text)} {redirection}\n"
    lines = set(text.split("\n"))
    end = next(word for number in range(len(lines) + 1) if (word := f"END{number or ''}") not in lines)
    return f"{program} <<'{end}' {redirection}\n{text}{end}\n"
