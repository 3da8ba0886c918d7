"""Turns an observation into an outcome. The functions are pure, so that old observations can be masked again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from crossver.domain.checks.comparing import compared
from crossver.domain.checks.suites import reported_names, suite_of
from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.encoding import encoded
from crossver.domain.outcomes.masks import ALONE, CLOCK, EPOCH, EVERYWHERE, IN_A_CLUSTER, mask
from crossver.domain.outcomes.model import Behaviour, Outcome
from crossver.domain.outcomes.observations import Node, Observation
from crossver.domain.reproducers.model import Mask

_METHOD = 1
"""Increase this when new code gives another outcome from the same patterns, since `rules_digest` cannot see code."""


@dataclass(frozen=True, slots=True)
class Replacement:
    """One piece of text that a mask replaced."""

    name: str
    where: str
    """This is `stdout`, `stderr`, the checks' names, or a node's reason, as in `n1 reason`."""
    text: str


def normalise(observation: Observation, masks: Sequence[Mask] = (), *, unordered: bool = False) -> Outcome:
    def stream(raw: bytes) -> str:
        text = mask(as_text(raw), observation.volatile, masks).text
        return sort_lines(text) if unordered else text

    def node(raw: Node) -> Node:
        return replace(raw, reason=raw.reason and mask(raw.reason, observation.volatile, masks).text)

    cluster = observation.cluster
    suite = None if observation.check_reports is None else suite_of(observation, masks)
    behaviour = Behaviour(
        observation.status,
        observation.exit_code,
        "" if suite else stream(observation.stdout),
        "" if suite else stream(observation.stderr),
        nodes=tuple(map(node, cluster.nodes)) if cluster else None,
        jobs=cluster.jobs if cluster else None,
        checks=suite.checks if suite else None,
        suite_errors=suite.errors if suite else (),
    )
    return Outcome(compared(behaviour), cluster.settled if cluster else None, observation.limits_hit)


def replacements_in(observation: Observation, masks: Sequence[Mask] = ()) -> list[Replacement]:
    """Lists what the masks replace in an observation, without duplicates."""
    replacements = (
        Replacement(name, where, original)
        for where, text in _texts(observation)
        for name, original in mask(text, observation.volatile, masks).replaced
    )
    return list(dict.fromkeys(replacements))


@lru_cache(maxsize=256)
def rules_digest(masks: tuple[Mask, ...] = (), unordered: bool = False) -> Digest:
    built_in, own = ([[*encoded(rule).values()] for rule in rules] for rules in ((*EVERYWHERE, *IN_A_CLUSTER), masks))
    return digest_of(canonical([_METHOD, built_in, CLOCK, EPOCH, ALONE, own, unordered]))


def as_text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def _texts(observation: Observation) -> Iterator[tuple[str, str]]:
    if observation.check_reports is None:
        yield "stdout", as_text(observation.stdout)
        yield "stderr", as_text(observation.stderr)
    else:
        yield "the checks' names", "\n".join(reported_names(observation))
    for node in observation.cluster.nodes if observation.cluster else ():
        yield f"{node.name} reason", node.reason or ""


@lru_cache(maxsize=32)
def with_sorted_lines(behaviour: Behaviour) -> Behaviour:
    return replace(behaviour, stdout=sort_lines(behaviour.stdout), stderr=sort_lines(behaviour.stderr))


def sort_lines(text: str) -> str:
    # `splitlines` is not used, because it also breaks at form feeds and carriage returns.
    lines = text.removesuffix("\n").split("\n")
    return "\n".join(sorted(lines)) + ("\n" if text.endswith("\n") else "")
