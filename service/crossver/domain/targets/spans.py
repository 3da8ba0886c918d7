"""Version ranges. A range lists what was measured in it, and claims nothing about the versions between."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, permutations

from crossver.domain.digests import Digest
from crossver.domain.targets.model import Target


@dataclass(frozen=True, slots=True)
class Span:
    """Neighbouring measured versions of one implementation that behave alike."""

    targets: tuple[Target, ...]
    behaviour: Digest


def spans(measured: Mapping[Target, Digest]) -> list[Span]:
    """Groups the targets into ranges.

    A range continues while some build of the next version has its behaviour, because the builds of one version have no
    order.
    """
    found: list[tuple[list[Target], Digest]] = []
    reaching: dict[tuple[str, Digest], list[Target]] = {}
    for _, builds in groupby(sorted(measured), key=lambda target: (target.implementation, target.version)):
        before, reaching = reaching, {}
        for target in builds:
            key = target.implementation, measured[target]
            if not (span := reaching.setdefault(key, before.get(key, []))):
                found.append((span, measured[target]))
            span.append(target)
    return [Span(tuple(targets), behaviour) for targets, behaviour in found]


def version_names(targets: Collection[Target], among: Iterable[Target] = ()) -> dict[Target, str]:
    """Names each target by its version, and adds its source only if another source has that version too."""
    ambiguous = _ambiguous(frozenset(among).union(targets))
    return {target: f"{target.version}{f'+{target.source}' if target in ambiguous else ''}" for target in targets}


def column_names(targets: Collection[Target], among: Iterable[Target] = ()) -> dict[Target, str]:
    """Works like `version_names`, but leaves out a commit's id where its count of ancestors tells it from the rest."""
    names = version_names(targets, among)
    short = {t: name.replace(f".g{t.version.commit}", "") if t.version.commit else name for t, name in names.items()}
    uses = Counter(short.values())
    return {target: short[target] if uses[short[target]] == 1 else names[target] for target in targets}


@lru_cache(maxsize=256)
def _ambiguous(targets: frozenset[Target]) -> frozenset[Target]:
    by_implementation = defaultdict(list)
    for target in targets:
        by_implementation[target.implementation].append(target)
    pairs = (pair for same in by_implementation.values() for pair in permutations(same, 2))
    shared = (one for one, other in pairs if one.source != other.source and other.version.within(one.version))
    return frozenset([*shared, *(target for target in targets if target.undeclared)])


def selectors_for(targets: Collection[Target], among: Iterable[Target] = ()) -> dict[Target, str]:
    """Returns the shortest selector that tells each target from the others, and from those in `among`."""
    ambiguous = _ambiguous(frozenset(among).union(targets))
    return {target: target.selector if target in ambiguous else str(target) for target in targets}


def selector_among(target: Target, among: Iterable[Target]) -> str:
    return selectors_for([target], among)[target]


def listed(targets: Iterable[Target], among: Iterable[Target] = (), most: int | None = None) -> str:
    """Lists targets for a sentence, as in "gnu 9.1, 9.7; uutils 0.0.30".

    If an implementation has more than `most` of them, only their number and their ends are given.
    """
    in_order = sorted(set(targets))
    names = version_names(in_order, among)
    kinds = groupby(in_order, key=lambda target: target.implementation)
    versions = {kind: [names[target] for target in same] for kind, same in kinds}
    return "; ".join(
        f"{len(own)} {kind} targets from {own[0]} to {own[-1]}" if most and own[most:] else f"{kind} {', '.join(own)}"
        for kind, own in versions.items()
    )


def only_on(targets: Iterable[Target], among: Iterable[Target] = ()) -> str:
    """Follows a statement that holds on all these targets, so that nobody reads it as "on every version"."""
    return f"measured only on {listed(targets, among, most=5)}"
