"""The versions on which the roles of a mixed cluster start."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from crossver.domain.digests import Digest
from crossver.domain.errors import InputError
from crossver.domain.reproducers.model import ROLES
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.targets.selectors import Selector, parse_selector
from crossver.domain.targets.spans import selector_among
from crossver.domain.text.quoting import quoted


@dataclass(frozen=True, slots=True)
class RoleVersion:
    """What one role started on. Stores keep this type; `encoding.py` says how it may gain fields."""

    role: str
    """This is a role, or the name of one node."""
    target: Target
    image: Digest


def resolve(
    selectors: Iterable[str],
    offered: Collection[Target],
    unbuilt: Collection[Target],
    on_demand: frozenset[str] = frozenset(),
) -> dict[str, Target]:
    """Maps each selector to the newest target that it names, and leaves out those that name none."""
    parsed = {text: replace(parse_selector(text), on_demand=on_demand) for text in selectors}
    named = {text: each.narrowest(each.select(offered, unbuilt=unbuilt)) for text, each in parsed.items()}
    return {
        text: max(targets, key=lambda target: (not target.undeclared, target.version))
        for text, targets in named.items()
        if targets
    }


def describe_roles(roles: Sequence[RoleVersion], own: Target, known: Collection[Target]) -> str:
    """Says what each role started on. The cell's own target is not named, so that a row's cells share the words."""
    has_named_nodes = any(each.role not in ROLES for each in roles)
    names = defaultdict(list)
    for each in sorted(roles, key=lambda each: each.target == own):
        names[each.target].append("other nodes" if has_named_nodes and each.role == "nodes" else each.role)
    return "; ".join(
        f"{', '.join(same)} on {'the target' if target == own else selector_among(target, {*known, target})}"
        for target, same in names.items()
    )


def check_one_version(selector: Selector) -> None:
    is_one = selector.latest or (selector.low == selector.high and (selector.low or selector.source))
    if selector.name != SLURM or not is_one:
        raise InputError(f'{quoted(selector.text)} is not one version of Slurm; write one like "slurm@24.11"')
