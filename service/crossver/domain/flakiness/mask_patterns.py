"""Proposes masks for the first value that varies between some texts, anchored by the text around it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from crossver.domain.flakiness.variations import TOKEN, UUID, VALUE, shared_start
from crossver.domain.reproducers.model import Mask

_PADDED = re.compile(f"( *)({VALUE})")
_FLOAT = r"\d+(?:\.\d+)?(?:e[-+]\d+)?"
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_WORD = re.compile(r"(?<![<A-Za-z0-9])[A-Za-z]{2,}")
"""A word that can anchor a mask. A mask's placeholder cannot, because it may appear anywhere."""
_WIDEST = 60
_LAST_COUNTED_LINE = 100


@dataclass(frozen=True, slots=True)
class _VaryingValue:
    name: str
    pattern: str
    before: str
    """All the text before the value."""
    rests: Sequence[str]
    """The rest of the value's line, in each text."""


def masks_for(texts: Sequence[str], *, by_place: bool) -> Iterator[Mask]:
    """Yields candidate masks, the loosest first. Only with `by_place` may one depend on other lines."""
    if not (varying := _first_varying(texts)):
        return
    *above, left = varying.before.split("\n")
    rest = varying.pattern + _lookahead(varying.rests)
    near = [found.start() for found in _WORD.finditer(left) if len(left) - found.start() <= _WIDEST]
    for start in reversed(near):
        yield Mask(varying.name, f"(?<={'^' if start == 0 else ''}{_literal(left[start:])}){rest}")
    if len(left) > _WIDEST:
        yield Mask(varying.name, f"(?<={_literal(left[-_WIDEST:])}){rest}")
        return
    if _WORD.search(left + _next_words(varying.rests)) or not by_place:
        yield Mask(varying.name, f"(?<=^{_literal(left)}){rest}" if left else f"^{rest}")
    if by_place and above and _WORD.search(above[-1][-_WIDEST:]):
        yield Mask(varying.name, f"(?<={_literal(above[-1][-_WIDEST:])}\\n{_literal(left)}){rest}")
    if by_place and len(above) < _LAST_COUNTED_LINE:
        skipped = rf"(?:.*\n){{{len(above)}}}" if above else ""
        yield Mask(varying.name, rf"\A{skipped}{_literal(left)}\K{rest}" if varying.before else rf"\A{rest}")


def _first_varying(texts: Sequence[str]) -> _VaryingValue | None:
    before = shared_start(texts)
    bare = before.rstrip(" ")
    found = [match for text in texts if (match := _PADDED.match(text, len(bare)))]
    if len(found) < len(texts):
        return None
    gaps, values = {len(match[1]) for match in found}, [match[2] for match in found]
    if len(set(values)) == 1:
        return (
            _VaryingValue("padding", " +", bare, _rests(texts, [match.end(1) for match in found]))
            if min(gaps)
            else None
        )
    rests = _rests(texts, [match.end() for match in found])
    if not (kind := _kind(values)):
        return None
    name, prefix, pattern, suffix = kind
    rests = [suffix + rest for rest in rests]
    if prefix or gaps in ({0}, {1}):
        return _VaryingValue(name, pattern, before + prefix, rests)
    # A column's padding shrinks as its number grows.
    starts_its_line = not bare.rpartition("\n")[2]
    return _VaryingValue(name, f" *{pattern}", bare if starts_its_line or not min(gaps) else f"{bare} ", rests)


def _rests(texts: Sequence[str], starts: Sequence[int]) -> list[str]:
    return [text[start:].partition("\n")[0] for text, start in zip(texts, starts, strict=True)]


def _kind(values: Sequence[str]) -> tuple[str, str, str, str] | None:
    """Returns a mask's name for these values, their shared prefix, a pattern, and their shared suffix."""

    def all_are(pattern: str | re.Pattern[str]) -> bool:
        return all(re.fullmatch(pattern, value) for value in values)

    # "yes" or "no" is what the script found out.
    if all_are(_PLAIN_WORD):
        return None
    if all_are(UUID):
        return "uuid", "", UUID, ""
    if all_are(_FLOAT) and any("e" in value for value in values):
        return "number", "", _FLOAT, ""
    shapes = {tuple(re.split("[0-9]+", value)) for value in values}
    if len(shapes) == 1:
        prefix, *between, suffix = shapes.pop()
        pattern = r"\d+".join(["", *map(_literal, between), ""])
        return "time" if ":" in between else "number", prefix, pattern, suffix
    if all_are(r"[0-9]+(?:\.[0-9]+)?"):
        return "number", "", r"\d+(?:\.\d+)?", ""
    lengths = set(map(len, values))
    count = f"{{{min(lengths)}}}" if len(lengths) == 1 and min(lengths) <= _WIDEST else "+"
    if all_are("0x[0-9a-f]+"):
        return "random", "0x", "[0-9a-f]+", ""
    if all_are("[0-9a-f]{8,}"):
        return "random", "", f"[0-9a-f]{count}", ""
    return ("random", "", f"[A-Za-z0-9]{count}", "") if all_are("[A-Za-z0-9]+") else None


def _next_words(rests: Sequence[str]) -> str:
    """Returns the shared text up to and including the next word. It stops at a number, which may vary later."""
    taken = ""
    for token in TOKEN.findall(shared_start([rest[:_WIDEST] for rest in rests])):
        if re.search("[0-9<]", token) or (taken.endswith(" ") and token == " "):
            break
        taken += token
        if _WORD.match(token):
            break
    return taken


def _lookahead(rests: Sequence[str]) -> str:
    words = _next_words(rests)
    end = "$" if set(rests) == {words} else ""
    return f"(?={_literal(words)}{end})" if words else end


def _literal(text: str) -> str:
    """Escapes text for a pattern. The result is printable, and easier to read than that of `re.escape`."""
    escaped = re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in escaped)
