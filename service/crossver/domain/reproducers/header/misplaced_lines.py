"""Finds lines that were meant for a header but lie outside one.

If they were ignored as comments, the script would silently answer another question.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from crossver.domain.reproducers.header.keys import CLUSTER_KEYS, EXPECT_KEYS, KEYS, TABLES

CLOSING = re.compile(r"\s*#\s*///\s*")

_NEARLY_OPENING = re.compile(r"\W*(?:/\s*/|\\\\|---|\+\+\+)\W*(\w+)(?:\W.*)?|#\s*/\s+(\w+)|\W*(\w+)\s*/{2,}")
_OPENING_AFTER_TEXT = re.compile(r"[#;]\s*///\s*crossver$", re.IGNORECASE)
_NAME_ALONE = re.compile(r"\W*crossver\W*", re.IGNORECASE)
_ANOTHER_TOOLS_OPENING = re.compile(r"# /// [\w-]+")
_TABLE = re.compile(rf"#\s*\[\[?(?:{'|'.join(TABLES)})(?:\.\w+)?\]\]?\s*(?:#|$)")
_PAIR = re.compile(r"#\s*(?P<key>\w+)(?:\.\w+)*(?P<sign>\s*[=:])\s*(?P<value>.+)")
_TOML_VALUE = re.compile(r"[\"'“‘\[{]")
_TOML_WORD = re.compile(r"(?:[0-9]+|true|false)\s*(?:#|$)")
_KEYS_WITH_BARE_VALUES = ("timeout", "setup_timeout", "terminal", "unordered", "slurm")
_INNER_KEYS = (*CLUSTER_KEYS, *EXPECT_KEYS)
_WIDTH = 80

_OPENS_NOTHING = 'this does not open a header; write exactly "# /// crossver"'
_OUTSIDE = (
    "this looks like a line of a header, but is outside one; "
    'put it between "# /// crossver" and "# ///", or reword the comment'
)


def misplaced_lines(lines: Sequence[str], start: int, end: int) -> Iterator[tuple[int, str]]:
    """Yields the index of each misplaced line, with a message. The header, if any, is `lines[start:end]`."""
    for first, last in ((0, start), (end, len(lines))):
        for is_comment, run in groupby(range(first, last), key=lambda number: is_blank_or_comment(lines[number])):
            numbers = list(run)
            yield from ((number, _OPENS_NOTHING) for number in numbers if _nearly_opens(lines[number].strip()))
            if is_comment:
                comment = [lines[number].strip()[:_WIDTH] for number in numbers]
                beside = bool(end) and (numbers[0] == end or numbers[-1] == start - 1)
                found = _header_lines(comment, at_the_top=numbers[0] == 0, beside_the_header=beside)
                yield from ((numbers[index], _OUTSIDE) for index in found)


def is_blank_or_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _nearly_opens(line: str) -> bool:
    if _OPENING_AFTER_TEXT.search(line[-_WIDTH:]):
        return True
    found = line.startswith(("#", "/")) and _NEARLY_OPENING.fullmatch(line[:_WIDTH])
    if not found:
        return False
    word = (found[1] or found[2] or found[3]).lower()
    prose = "///" not in line and len(re.findall(r"\w+", line)) > 1
    return not prose and SequenceMatcher(None, word, "crossver").ratio() >= 0.75


def _header_lines(comment: Sequence[str], *, at_the_top: bool, beside_the_header: bool) -> Iterator[int]:
    """Yields the index of each line of a comment that looks like a header's.

    The test is looser for a comment that is placed or fenced like a header.
    """
    marked = any(CLOSING.fullmatch(line) or _NAME_ALONE.fullmatch(line) for line in comment)
    if not (marked or at_the_top or beside_the_header):
        return
    ours = marked and not any(map(_ANOTHER_TOOLS_OPENING.fullmatch, comment))
    for index, line in enumerate(comment):
        if _TABLE.match(line):
            yield index
        elif pair := _PAIR.match(line):
            key, sign, value = pair.group("key", "sign", "value")
            is_word = bool(_TOML_WORD.match(value))
            is_toml = sign.endswith("=") and (is_word or bool(_TOML_VALUE.match(value)))
            if marked:
                meant = key in KEYS or (is_toml and (ours or key in _INNER_KEYS))
            elif key in KEYS:
                # Without spaces, `# title="x"` is more likely shell that was commented out.
                meant = is_toml and sign != "=" and (not is_word or key in _KEYS_WITH_BARE_VALUES)
            else:
                meant = is_toml and sign != "=" and beside_the_header and key in _INNER_KEYS
            if meant:
                yield index
