"""Keeps a word such as `-ESPANK_ERROR` or `--mem` on one line, because a browser would wrap it after its minus."""

import re
from functools import lru_cache

from markupsafe import Markup, escape

from crossver.domain.text.quoting import visible_lines

_WORD_WITH_A_LEADING_MINUS = re.compile(r"""(?<!\S)((?:\S{0,40}[='"(\[])?-\S+)""")
_UNBROKEN = Markup('<span class="word">{}</span>')


@lru_cache(maxsize=4096)
def unbroken(text: str) -> Markup:
    pieces = _WORD_WITH_A_LEADING_MINUS.split(visible_lines(text))
    return Markup().join(_UNBROKEN.format(piece) if place % 2 else escape(piece) for place, piece in enumerate(pieces))
