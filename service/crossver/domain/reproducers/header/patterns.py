"""Reads a header's regular expressions and its `[[mask]]` entries."""

import re
from math import prod

from crossver.domain.errors import not_a_pattern
from crossver.domain.reproducers.model import Mask
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

MAX_PATTERN_LENGTH = 4096
MAX_REPEATS = 10_000


def read_pattern(value: Value) -> str:
    import regex  # Slow to import, and most reproducers have no pattern.

    pattern = value.string()
    if len(pattern) > MAX_PATTERN_LENGTH:
        value.refuse(f"the pattern is over {MAX_PATTERN_LENGTH:,} characters; split it into several")
    if re.search(r"\(\?[\w-]*x", pattern) and re.search(r"#.*\n", pattern) and "{" in pattern:
        value.refuse("a comment in a verbose pattern can hide its counts; move the comment out of the pattern")
    if _repeats(pattern) > MAX_REPEATS:
        value.refuse(f"the pattern's counts multiply to more than {MAX_REPEATS:,}; use + or * instead")
    if re.search(r"\(\?(?:[R0-9&]|[+-][0-9]|P[>&])|\\g", re.sub(r"\\[^g]|\s", "", pattern)):
        value.refuse("the pattern calls one of its groups, which can take any amount of memory; write the group out")
    try:
        regex.compile(pattern)
    except Exception as error:  # Beside its own error, it raises several built-in ones at odd flags and escapes.
        value.refuse(not_a_pattern(pattern, error))
    return pattern


def _repeats(pattern: str) -> int:
    """Estimates how often compiling would copy one piece. `regex` unrolls counted repeats, with no limit."""
    counts = re.findall(r"(\)?)\{([0-9]+)[,}]", re.sub(r"\\[pPNx]\{[^}]*\}|\s", "", pattern))
    of_groups = prod(max(int(count), 1) for group, count in counts if group)
    return of_groups * max([1, *(int(count) for group, count in counts if not group)])


def read_mask(entry: Value) -> Mask:
    entry.allow(("name", "pattern"))
    for key in ("name", "pattern"):
        if not entry[key].string():
            entry[key].refuse(f'this [[mask]] has no "{key}"; give it both name = "pid" and pattern = \'[0-9]+\'')
    name = entry["name"].string()
    if not re.fullmatch(r"[a-z_-]{1,64}", name):
        entry["name"].refuse(f"{quoted(name)} cannot name a mask; use up to 64 lower-case letters, _ and -")
    return Mask(name, read_pattern(entry["pattern"]))
