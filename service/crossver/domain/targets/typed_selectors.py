"""Reads selectors as people type them into a box or an option: in lists, and as programs and the pages print them.

Each result has the text that `parse_selector` takes, which is the one spelling that files and the record hold.
"""

import re

from crossver.domain.errors import InputError
from crossver.domain.targets.model import IMPLEMENTATIONS, NAME, SUBJECTS
from crossver.domain.targets.selectors import MAX_SELECTOR_LENGTH, Selector, parse_selector, respelled
from crossver.domain.text.quoting import quoted

MAX_LIST_LENGTH = 2000

_AFTER_THE_VERSION = re.compile(r"(?:Packaged by |Copyright \(C\) |(?<=multi-call binary\.)).*", re.DOTALL)
"""This is the rest of what `--version` prints, which has commas of its own."""
_SEPARATOR = re.compile(r"[,;\n]| and | or ")
_STARTS_A_SELECTOR = re.compile(
    rf" (?=[\w-]+@|(?:{'|'.join([*SUBJECTS, *IMPLEMENTATIONS])})\b(?![)-]))"
    r"|(?:(?<=[0-9])|(?<=\.g[0-9a-f]{7})) (?=[0-9]+\.)",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"(?<![\w.])[0-9]+,[0-9]+(?![\w.])")


def read_selectors(text: str) -> list[Selector]:
    """Reads a list such as `uutils, gnu@latest`, `gnu 9.1, 9.7; busybox` or `ls (GNU coreutils) 9.7`."""
    if len(text) > MAX_LIST_LENGTH:
        raise InputError(f"{quoted(text)} is over {MAX_LIST_LENGTH:,} characters; name a range, such as gnu@9.1..9.7")
    if comma := _DECIMAL_COMMA.search(text):
        one, two = comma[0].replace(",", "."), comma[0].replace(",", ", ")
        raise InputError(f'{quoted(text)} may name one version or two; write "{one}" or "{two}"')
    items = (" ".join(item.split()) for item in _SEPARATOR.split(_AFTER_THE_VERSION.sub("", text)))
    found: list[Selector] = []
    for item in filter(None, items):
        try:
            found.append(_read(item, found))
        except InputError:
            for part in _STARTS_A_SELECTOR.split(item):
                found.append(_read(part, found))
    if not found:
        raise InputError(f"{quoted(text)} is not a selector; write one like slurm@24.11 or gnu 9.7")
    return list(dict.fromkeys(found))


def read_selector(text: str) -> Selector:
    first, *others = read_selectors(text)
    if others:
        raise InputError(f"{quoted(text)} is a list, but only one selector fits here, such as {quoted(first.text)}")
    return first


def _read(item: str, earlier: list[Selector]) -> Selector:
    if earlier and (earlier[-1].low or earlier[-1].high) and re.match(r"v?[0-9]+\.|[0-9]|latest$", item):
        item = f"{earlier[-1].name}@{item}"
    try:
        return parse_selector(item)
    except InputError:
        # To pip, "~=24.11" also means the later series, so that spelling only gets a suggestion.
        if len(item) > MAX_SELECTOR_LENGTH or "~=" in item:
            raise
        # A spelling such as "coreutils 9.7" is understood, so its error can name the real cause.
        if re.fullmatch(rf"{NAME}(?:[@<>]\S+)?", ours := respelled(item)):
            return parse_selector(ours)
        raise
