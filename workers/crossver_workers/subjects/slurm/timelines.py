"""From what watching.sh saw of the whole cluster to each node's changes of state."""

import re
from collections.abc import Iterator, Sequence

from crossver.domain.outcomes.observations import Node, Timeline, Transition, Unseen

_MOST_NODES = 32
"""A script may define any number of nodes beyond those that run."""
_MOST_LOOKS = 201
"""All that watching.sh writes. A root script could write more."""
_UNSEEN = {"silent": Unseen.NO_ANSWER, "capped": Unseen.NOT_RECORDED}


def parse_timeline(report: str, milliseconds: int, last: Sequence[Node]) -> Timeline:
    """`last` is the cluster as it was read afterwards: the sampling may have missed its final change."""
    looks = list(_looks(report))
    if last:
        looks.append((milliseconds, {node.name: node.state for node in last}, Unseen.NOT_LISTED))
    names = sorted({name for _, states, _ in looks for name in states}, key=lambda name: (len(name), name))
    changes: dict[str, list[Transition]] = {name: [] for name in names[:_MOST_NODES]}
    for moment, states, otherwise in looks:
        for name, so_far in changes.items():
            state = states.get(name, otherwise.value)
            if not so_far or so_far[-1].state != state:
                so_far.append(Transition(min(moment, milliseconds) / 1000, state))
    return Timeline({name: tuple(so_far) for name, so_far in changes.items()}, milliseconds / 1000)


def _looks(report: str) -> Iterator[tuple[int, dict[str, str], Unseen]]:
    """Each with what to call a node that it leaves out."""
    for moment, listing in re.findall(r"^([0-9]{1,10}) (.*)\n", report, re.MULTILINE)[:_MOST_LOOKS]:
        pairs = (word.partition("=") for word in listing.split())
        yield int(moment), {name: state for name, _, state in pairs if state}, _UNSEEN.get(listing, Unseen.NOT_LISTED)
