"""Finds what varies between the behaviours of one flaky cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest

from crossver.domain.checks.comparing import varying as varying_checks
from crossver.domain.checks.model import MISSING, results_of
from crossver.domain.checks.steadiness import rest_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.text.quoting import quoted

UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
VALUE = f"{UUID}|[A-Za-z0-9]+(?:(?:(?<=[0-9])[.:,-]|(?<=[0-9]e)[-+])(?=[0-9])[A-Za-z0-9]+)*"
"""A value that is treated as one token. Two repeats may differ in a time's last digit, and the next in any."""
TOKEN = re.compile(f"{VALUE}|.", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Variation:
    where: str
    """The place that varies, such as "exit code" or "stdout line 2"."""
    values: tuple[str, ...]
    before: str = ""
    after: str = ""
    """`before` and `after` are the text that all repeats share on either side of the values."""


def beyond_masks(behaviours: Sequence[Behaviour]) -> list[Variation]:
    """Returns what varies and is not text, so that no mask could hide it."""
    bare = [_without_reasons(rest_of(seen)) for seen in behaviours]
    parts = (part for part in bare[0].parts if not part.is_stream)
    varying = (part for part in parts if any(seen.values_of(part) != bare[0].values_of(part) for seen in bare))
    described = list(map(_without_reasons, behaviours))
    found = [Variation(part.name, tuple(dict.fromkeys(each.describe(part) for each in described))) for part in varying]
    results = [results_of(seen.checks) for seen in behaviours if seen.checks is not None]
    return found + [
        Variation(f"check {quoted(name, 160)}", tuple(dict.fromkeys(str(each.get(name, MISSING)) for each in results)))
        for name in varying_checks(behaviours)
    ]


def _without_reasons(seen: Behaviour) -> Behaviour:
    return replace(seen, nodes=seen.nodes and tuple(replace(node, reason=None) for node in seen.nodes))


def texts_of(behaviours: Sequence[Behaviour]) -> dict[str, list[str]]:
    """Maps each place, such as "stdout", to every behaviour's text there. All must have the same nodes."""
    each = [seen.texts for seen in behaviours]
    return {where: [texts[where] for texts in each] for where in each[0]}


def in_text(behaviours: Sequence[Behaviour]) -> Iterator[Variation]:
    for where, texts in texts_of(behaviours).items():
        for number, lines in enumerate(zip_longest(*(text.split("\n") for text in texts)), 1):
            if len(set(lines)) > 1:
                yield _between(f"{where} line {number}", ["(no such line)" if x is None else x for x in lines])


def _between(where: str, lines: Sequence[str]) -> Variation:
    before = shared_start(lines)
    rests = [TOKEN.findall(line[len(before) :]) for line in lines]
    after = "".join(reversed(_shared([rest[::-1] for rest in rests])))
    values = dict.fromkeys("".join(rest).removesuffix(after) for rest in rests)
    return Variation(where, tuple(values), before, after)


def shared_start(texts: Sequence[str]) -> str:
    """Returns the longest run of whole tokens with which all the texts start."""
    return "".join(_shared([TOKEN.findall(text) for text in texts]))


def _shared(lists: Sequence[Sequence[str]]) -> list[str]:
    return [same[0] for same in takewhile(lambda tokens: len(set(tokens)) == 1, zip(*lists, strict=False))]
