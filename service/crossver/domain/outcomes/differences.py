"""How one behaviour differs from another. Every function here gives an answer, whatever it is that differs."""

from collections.abc import Sequence

from crossver.domain.outcomes.distinctions import distinguishing_summaries
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.parts import Kind, Part
from crossver.domain.outcomes.summary import Summary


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


def contrast(
    before: Behaviour, after: Behaviour, subject: str, cuts: Sequence[tuple[str, ...]] = ()
) -> tuple[str, str]:
    """Puts each of two behaviours into a few words that set it apart. What is true of both is left out."""
    if kinds_between(before, after) == [Kind.OTHER]:
        return _unlisted_difference(before, after)
    old, new = distinguishing_summaries([before, after], subject, cuts)
    return _beside(old, new), _beside(new, old)


def _beside(own: Summary, other: Summary) -> str:
    shared = other.detail.split("; ")
    return str(Summary(own.headline, "; ".join(fact for fact in own.detail.split("; ") if fact not in shared)))


def _unlisted_difference(before: Behaviour, after: Behaviour) -> tuple[str, str]:
    for part in differing_parts(before, after):
        one, other = texts_of_part(before, after, part)
        return f"{part.name} {one}", other
    return "as before", "a difference that this release cannot read"
