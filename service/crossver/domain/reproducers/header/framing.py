"""Splits a file into its header's TOML and its script, whatever its encoding and line ends."""

import codecs
import re
from dataclasses import dataclass
from textwrap import dedent

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header.misplaced_lines import CLOSING, is_blank_or_comment, misplaced_lines

MAX_SCRIPT_BYTES = 2**20
_HEADER_WITHIN = 2**16

_WIDE_MARKS = (
    # UTF-32's little-endian mark starts with UTF-16's, so it is tried first.
    ("UTF-32", (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    ("UTF-16", (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
)
_OPENING = re.compile(r"\s*#\s*///\s*crossver\s*")
_NEARLY_CLOSING = re.compile(r"[\s#]*[/\\][\s/\\]*(?:end|crossver)?\s*")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True, slots=True)
class SplitFile:
    text: str
    body: bytes
    toml: str
    opening_line: int
    """Line n of the TOML is line `opening_line + n` of the file."""
    has_header: bool


def split(content: bytes, where: str) -> SplitFile:
    lines = _lines(content, where)
    start, end = _header_span(lines, where)
    for number, fault in misplaced_lines(lines, start, end):
        raise InputError(f"{where}:{number + 1}: {fault}")
    for number in range(start, end):
        if _NOT_UTF8.search(lines[number]):
            raise InputError(f"{where}:{number + 1}: the header is not UTF-8; save the file as UTF-8")
    script = lines[:start] + lines[end:]
    if all(map(is_blank_or_comment, script)):
        raise InputError(f"{where}:{max(end, 1)}: the script is empty; add the commands to run")
    toml = dedent("".join(re.sub(r"^#[ \t]?", "", line.strip()) + "\n" for line in lines[start:end][1:-1]))
    text = _encode("\n".join(lines) + "\n").decode(errors="backslashreplace")
    return SplitFile(text, _body(script), toml, start + 1, has_header=end > 0)


def has_header(content: bytes) -> bool:
    return any(map(_OPENING.fullmatch, _lines(content, "")))


def opens_a_header(content: bytes) -> bool:
    """Tells whether a file that may not be a script at all has a header before its first command."""
    for line in content[:_HEADER_WITHIN].decode("utf-8-sig", errors="replace").splitlines():
        if _OPENING.fullmatch(line) or not is_blank_or_comment(line):
            return bool(_OPENING.fullmatch(line))
    return False


def header_of(text: str) -> str:
    """Returns the header's lines from a file's text, as `split` gives it. It is empty if there is no header."""
    lines = text.split("\n")
    start, end = _header_span(lines, "")
    return "".join(f"{line}\n" for line in lines[start:end])


def _lines(content: bytes, where: str) -> list[str]:
    if len(content) > MAX_SCRIPT_BYTES:
        fault = f"the script is larger than {MAX_SCRIPT_BYTES >> 20} MiB"
        raise InputError(
            f"{where}:1: {fault}; move its data to an included file", on_pages=f"{fault}; let it generate its data"
        )
    text = _decode(content, where).lstrip("\ufeff")
    # A carriage return on its own ends a line only in a file with no other line ends: elsewhere it is data.
    lines = [line.rstrip("\r") for line in text.split("\n" if "\n" in text.rstrip() else "\r")]
    lines = "\n".join(lines).split("\n")
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise InputError(
                f"{where}:{number}: a NUL byte, so this is a binary file and not a script; save it as UTF-8 text"
            )
    # A shell would read its backquotes as a command substitution, and run what the script prints.
    first = next((number for number, line in enumerate(lines) if line.strip()), None)
    if first is not None and lines[first].lstrip().startswith("```"):
        raise InputError(f"{where}:{first + 1}: this is a Markdown fence; remove it, and the one that closes it")
    while lines and not lines[-1].strip():
        lines.pop()
    return lines


def _decode(content: bytes, where: str) -> str:
    encoding = next((name for name, marks in _WIDE_MARKS if content.startswith(marks)), None)
    if encoding is None:
        # Bytes that are not UTF-8 are kept: they may be the very input under test.
        return content.decode(errors="surrogateescape")
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        raise InputError(f"{where}:1: the file is damaged {encoding}, or binary; save it as UTF-8 text") from None


def _encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _header_span(lines: list[str], where: str) -> tuple[int, int]:
    openings = [number for number, line in enumerate(lines) if _OPENING.fullmatch(line)]
    if not openings:
        return 0, 0
    start = openings[0]
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if CLOSING.fullmatch(line):
            if openings[1:]:
                raise InputError(
                    f"{where}:{openings[1] + 1}: a second header; move its keys into the one at line {start + 1}"
                )
            return start, number + 1
        if line.strip() and not line.lstrip().startswith("#"):
            break
    else:
        number = len(lines)
    for inside in range(start + 1, number):
        if _NEARLY_CLOSING.fullmatch(lines[inside][:80]):
            raise InputError(f'{where}:{inside + 1}: this does not close the header; write exactly "# ///"')
    if number < len(lines) and any(map(CLOSING.fullmatch, lines[number:])):
        raise InputError(f'{where}:{number + 1}: this line is inside the header; start it with "# "')
    raise InputError(f'{where}:{start + 1}: the header is never closed; end it with a line "# ///"')


def _body(lines: list[str]) -> bytes:
    text = "\n".join(lines).rstrip("\n")
    # Pasting often leaves space around a shebang, which the kernel would then not see.
    if text.lstrip().startswith("#!"):
        shebang, newline, rest = text.lstrip().partition("\n")
        text = shebang.rstrip() + newline + rest
    return _encode(text + "\n")
