"""Finds the longest text that several outputs share."""

import re
from collections.abc import Collection

_BREAK = re.compile(r"\n|<[a-z_-]{1,80}>")
"""Shared text ends at a line end, and at a mask's placeholder, which stands for text that varies."""
_MAX_WORK = 200_000_000
"""The most characters to scan. When the limit is reached, the best match so far is returned."""


def longest_common_substring(texts: Collection[str]) -> str:
    """The result lies within one line, and has no white space at its ends."""
    if not texts:
        return ""
    shortest, *others = sorted(set(texts), key=lambda text: (len(text), text))
    best, steps = "", _MAX_WORK // max(sum(map(len, others)), 2000)
    for line in _BREAK.split(shortest):
        start, end = 0, 1
        while end <= len(line) and steps > 0:
            steps -= 1
            window = line[start:end]
            if all(window in other for other in others):
                best = max(best, window.strip(), key=len)
                end += 1
            else:
                start, end = start + 1, max(end, start + 2)
    return best
