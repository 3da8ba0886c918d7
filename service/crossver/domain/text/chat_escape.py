"""Other people's text, made safe for a chat or a mail whose dialect of markup is not known.

Each dialect escapes in its own way, so what any of them would act on is swapped for a look-alike.
"""

import re

from crossver.domain.text.quoting import printable, shortened

_LOOK_ALIKES = str.maketrans(
    {
        "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
        ">": "\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}",
        "[": "(",
        "]": ")",
        "`": "'",
        "*": "\N{ASTERISK OPERATOR}",
        "~": "\N{TILDE OPERATOR}",
        "|": "\N{BROKEN BAR}",
    }
)
# These stay where they are harmless, as in slurm@24.11 and task_init.
_BY_CONTEXT = (
    (re.compile(r"(?<![A-Za-z])@|@(?![0-9])"), "(at)"),
    (re.compile(r"(?<![^\W_])_|_(?![^\W_])"), "\N{MODIFIER LETTER LOW MACRON}"),
    (re.compile(r"&(?=#|\w+;)"), "& "),
    (re.compile(r"#(?=\w)"), "# "),
    (re.compile(r"://"), ": //"),
    (re.compile(r"\b(www)\.", re.IGNORECASE), r"\1 ."),
)


def chat_escape(text: str, width: int) -> str:
    """Returns the text as one line that can hold no mention, markup or link."""
    line = printable(shortened(text, width)).translate(_LOOK_ALIKES)
    for pattern, replacement in _BY_CONTEXT:
        line = pattern.sub(replacement, line)
    return shortened(line, width)
