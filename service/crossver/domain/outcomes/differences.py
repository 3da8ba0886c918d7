"""How one behaviour differs from another. Every function here gives an answer, whatever it is that differs."""

from itertools import zip_longest

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.parts import Kind, Part
from crossver.domain.outcomes.summary import summary_of
from crossver.domain.text.quoting import quoted


def differing_parts(before: Behaviour, after: Behaviour) -> list[Part]:
    return [part for part in before.parts if before.values_of(part) != after.values_of(part)]


def kinds_between(before: Behaviour, after: Behaviour) -> list[Kind]:
    """Returns how two behaviours that are known to differ do so, worst first. The list is never empty."""
    kinds = {part.kind for part in differing_parts(before, after)} or {Kind.OTHER}
    if after.drained and not before.drained:
        kinds = kinds - {Kind.CLUSTER} | {Kind.NEW_DRAIN}
    return sorted(kinds, key=lambda kind: kind.rank)


def differing_in(before: Behaviour, after: Behaviour) -> str:
    """Names what differs, as in "exit code, stdout" or "only error text"."""
    kinds = kinds_between(before, after)
    words = [kind.words for kind in kinds if kind is not Kind.NEW_DRAIN]
    if bool(before.drained) != bool(after.drained):
        words = ["drain", *(word for word in words if word != Kind.CLUSTER.words)]
    return "only error text" if kinds == [Kind.WORDING] else ", ".join(words)


def texts_of_part(before: Behaviour, after: Behaviour, part: Part) -> tuple[str, str]:
    """Puts a part that differs into words on both sides. If the words hide the difference, the raw values show it."""
    old, new = before.describe(part), after.describe(part)
    return (old, new) if old != new else (repr(before.values_of(part)), repr(after.values_of(part)))


def contrast(before: Behaviour, after: Behaviour, subject: str) -> tuple[str, str]:
    """Puts each of two behaviours into a few words, chosen so that the two read differently."""
    old, new = summary_of(before, subject), summary_of(after, subject)
    if old != new:
        return str(old), str(new)
    if not (parts := differing_parts(before, after)):
        return str(old), "a difference that this release cannot read"
    part = min(parts, key=lambda part: not part.is_stream)
    one, other = texts_of_part(before, after, part)
    if part.is_stream:
        return _first_differing_lines(part.name, one, other)
    return one if part.kind is Kind.CLUSTER else f"{part.name} {one}", other


def _first_differing_lines(stream: str, ours: str, theirs: str) -> tuple[str, str]:
    pairs = list(zip_longest(ours.splitlines(keepends=True), theirs.splitlines(keepends=True), fillvalue=""))
    number, (one, other) = next((number, pair) for number, pair in enumerate(pairs, 1) if pair[0] != pair[1])
    place = f"{stream} line {number}:" if pairs[1:] else stream
    if one.endswith("\n") and other.endswith("\n"):
        one, other = one[:-1] or one, other[:-1] or other
    first_difference = next(place for place, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1])
    start = first_difference - 30 if first_difference > 60 else 0

    def excerpt(line: str) -> str:
        return quoted(f"{'…' if start else ''}{line[start:]}") if line else "nothing"

    return f"{place} {excerpt(one)}", excerpt(other)
