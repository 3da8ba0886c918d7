"""The versions on which the roles of a mixed cluster start."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from crossver.domain.digests import Digest
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector


@dataclass(frozen=True, slots=True)
class RoleVersion:
    """What one role started on. Stores keep this type; `encoding.py` says how it may gain fields."""

    role: str
    """This is a role, or the name of one node."""
    target: Target
    image: Digest


def resolve(selectors: Iterable[str], offered: Collection[Target], unbuilt: Collection[Target]) -> dict[str, Target]:
    """Maps each selector to the newest target that it names, and leaves out those that name none."""
    named = {text: parse_selector(text).select(offered, unbuilt=unbuilt) for text in selectors}
    return {
        text: max(targets, key=lambda target: (not target.undeclared, target.version))
        for text, targets in named.items()
        if targets
    }
