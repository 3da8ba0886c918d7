"""Turns the samples that watching.sh took of the cluster into each node's changes of state."""

import re
from collections.abc import Iterator, Sequence

from crossver.domain.outcomes.observations import Node, Timeline, Transition, Unseen

_MAX_NODES = 32
"""A script may define any number of nodes beyond those that run."""
_MAX_SAMPLES = 201
"""watching.sh writes no more than this, but a root script could."""
_UNSEEN = {"silent": Unseen.NO_ANSWER, "capped": Unseen.NOT_RECORDED}


def parse_timeline(report: str, milliseconds: int, last: Sequence[Node]) -> Timeline:
    """`last` holds the nodes as they were read afterwards, because the sampling may have missed their final change."""
    samples = list(_samples(report))
    if last:
        samples.append((milliseconds, {node.name: node.state for node in last}, Unseen.NOT_LISTED))
    names = sorted({name for _, states, _ in samples for name in states}, key=lambda name: (len(name), name))
    changes: dict[str, list[Transition]] = {name: [] for name in names[:_MAX_NODES]}
    for moment, states, otherwise in samples:
        for name, so_far in changes.items():
            state = states.get(name, otherwise.value)
            if not so_far or so_far[-1].state != state:
                so_far.append(Transition(min(moment, milliseconds) / 1000, state))
    return Timeline({name: tuple(so_far) for name, so_far in changes.items()}, milliseconds / 1000)


def _samples(report: str) -> Iterator[tuple[int, dict[str, str], Unseen]]:
    """Yields each sample's time, its nodes' states, and the state to assume for a node that it leaves out."""
    for moment, listing in re.findall(r"^([0-9]{1,10}) (.*)\n", report, re.MULTILINE)[:_MAX_SAMPLES]:
        pairs = (word.partition("=") for word in listing.split())
        yield int(moment), {name: state for name, _, state in pairs if state}, _UNSEEN.get(listing, Unseen.NOT_LISTED)
