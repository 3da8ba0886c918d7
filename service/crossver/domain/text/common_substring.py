"""Finds the longest run of whole words that several outputs share."""

import re
from collections.abc import Collection

_BREAK = re.compile(r"\n|<[a-z_-]{1,80}>")
"""Shared text ends at a line end, and at a mask's placeholder, which stands for text that varies."""
_TOKEN = re.compile(r"\w+(?:['’]\w+)?|.", re.DOTALL)
_MAX_WORK = 200_000_000
"""The most characters to scan. When the limit is reached, the best match so far is returned."""


def longest_common_substring(texts: Collection[str]) -> str:
    """The result lies within one line, has a word, splits no word in any text, and has no white space at its ends."""
    if not texts:
        return ""
    shortest, *rest = sorted(set(texts), key=lambda text: (len(text), text))
    others = [_delimited(_TOKEN.findall(text)) for text in rest]
    best, steps = "", _MAX_WORK // max(sum(map(len, others)), 2000)
    for tokens in map(_TOKEN.findall, _BREAK.split(shortest)):
        start, end = 0, 1
        while end <= len(tokens) and steps > 0:
            steps -= 1
            window = _delimited(tokens[start:end])
            if all(window in other for other in others):
                shared = "".join(tokens[start:end]).strip()
                best = shared if len(shared) > len(best) and re.search(r"\w", shared) else best
                end += 1
            else:
                start, end = start + 1, max(end, start + 2)
    return best


def _delimited(tokens: list[str]) -> str:
    """Marks the borders of tokens with a lone surrogate, which no decoded output has."""
    return "\ud800".join(["", *tokens, ""])
