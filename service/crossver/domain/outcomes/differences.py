"""How one behaviour differs from another. Every function here gives an answer, whatever it is that differs."""

from collections.abc import Sequence

from crossver.domain.checks.comparing import CheckChange, changed_checks
from crossver.domain.outcomes.cluster_text import unusable_nodes
from crossver.domain.outcomes.distinctions import distinguishing_summaries
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.parts import Kind, Part
from crossver.domain.outcomes.summary import Summary
from crossver.domain.text.plurals import counted

_NAME_WIDTH = 60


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
    if changes := changed_checks(before, after):
        return _first_of(changes, _troubles(before), _troubles(after))
    old, new = distinguishing_summaries([before, after], subject, cuts)
    return _beside(old, new), _beside(new, old)


def _first_of(changes: Sequence[CheckChange], was: Sequence[str], now: Sequence[str]) -> tuple[str, str]:
    """Names the worst of the checks that differ, after any trouble that only one side has."""
    first = changes[0]
    name = first.name if len(first.name) <= _NAME_WIDTH else f"…{first.name[1 - _NAME_WIDTH :]}"
    old, new = [each for each in was if each not in now], [each for each in now if each not in was]
    more = [f"and {counted(len(changes) - 1, 'more check')}"] if changes[1:] else []
    after = f"{name}: {first.after}" if old or new else first.after
    return ", ".join([*old, f"{name}: {first.before}"]), ", ".join([*new, after, *more])


def _troubles(seen: Behaviour) -> list[str]:
    ending = ["timed out"] if seen.status is Status.TIMED_OUT else ["suite error"] * bool(seen.suite_errors)
    return [*(["DRAINS"] if seen.drained else unusable_nodes(seen.nodes or ())), *ending]


def _beside(own: Summary, other: Summary) -> str:
    shared = other.detail.split("; ")
    return str(Summary(own.headline, "; ".join(fact for fact in own.detail.split("; ") if fact not in shared)))


def _unlisted_difference(before: Behaviour, after: Behaviour) -> tuple[str, str]:
    for part in differing_parts(before, after):
        one, other = texts_of_part(before, after, part)
        return f"{part.name} {one}", other
    return "as before", "a difference that this release cannot read"
