"""Suggests the masks, and the `unordered` key, that would make a reproducer's flaky cells steady."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import and_

from crossver.domain.flakiness.mask_patterns import masks_for
from crossver.domain.flakiness.variations import VALUE, beyond_masks, texts_of
from crossver.domain.outcomes.masks import mask
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.model import Mask, Reproducer
from crossver.domain.toml.rendering import table_text

MAX_MASKS = 16
MAX_BYTES = 256 << 10
"""A cell gets no suggestion if the outputs of its repeats add up to more than this."""


@dataclass(frozen=True, slots=True)
class Suggestion:
    masks: tuple[Mask, ...] = ()
    unordered: bool = False
    """Whether to add `unordered = true`. Like `masks`, it is in addition to what the header has."""
    steadied: frozenset[int] = frozenset()
    """The indexes of the given cells whose repeats all have one behaviour once the suggestion is applied."""

    @property
    def mask_lines(self) -> list[str]:
        tables = (table_text("mask", {"name": each.name, "pattern": each.pattern}) for each in self.masks)
        return "\n".join(tables).splitlines()


def suggest_masks(reproducer: Reproducer, cells: Sequence[Sequence[Observation]]) -> Suggestion:
    """Each cell is given as the observations of its repeats."""
    masks: tuple[Mask, ...] = ()
    unordered, helped = reproducer.unordered, []

    def behaviours(cell: Sequence[Observation], added: Iterable[Mask], sort: bool) -> list[Behaviour]:
        return [normalise(seen, (*reproducer.masks, *added), unordered=sort).behaviour for seen in cell]

    for place, cell in enumerate(cells):
        if sum(len(seen.stdout) + len(seen.stderr) for seen in cell) > MAX_BYTES:
            continue
        now = behaviours(cell, masks, sort=False)
        if beyond_masks(now):
            continue
        ways = [(way, sort) for sort in {unordered, True} if (way := _masks(now, sort, MAX_MASKS - len(masks)))]
        # Lines that changed places could also be made equal by masking all that tells them apart.
        for (_, added), sort in sorted(ways, key=lambda way: (way[0][0], way[1])):
            if len(set(behaviours(cell, (*masks, *added), sort))) == 1:
                masks, unordered = (*masks, *added), sort
                helped.append(place)
                break
    steadied = frozenset(place for place in helped if len(set(behaviours(cells[place], masks, unordered))) == 1)
    return Suggestion(masks, unordered and not reproducer.unordered, steadied) if steadied else Suggestion()


def _masks(behaviours: Sequence[Behaviour], sort: bool, most: int) -> tuple[int, list[Mask]] | None:
    """Returns how many values must be hidden to make the texts equal, and the masks that hide them."""
    places = list(texts_of(list(dict.fromkeys(behaviours))).values())
    if any(len({text.count("\n") for text in texts}) > 1 for texts in places):
        return None
    hidden, masks = 0, list[Mask]()
    while True:
        places = [_paired(texts) for texts in places] if sort else places
        if not (varying := next((texts for texts in places if len(set(texts)) > 1), None)):
            return hidden, masks
        for candidate in masks_for(varying, by_place=not sort) if len(masks) < most else ():
            masked = [[mask(text, {}, [candidate]) for text in texts] for texts in places]
            taken = [[each.replaced for each in texts] for texts in masked]
            if any(map(any, taken)) and all(map(_all_vary, taken)):
                break
        else:
            return None
        masks.append(candidate)
        hidden += sum(len(each[0]) for each in taken)
        places = [[each.text for each in texts] for texts in masked]


def _all_vary(taken: Sequence[Sequence[object]]) -> bool:
    """Tells whether every value that a mask replaced varies. Masking a steady value could hide a finding."""
    return len(set(map(len, taken))) == 1 and all(len(set(values)) > 1 for values in zip(*taken, strict=True))


def _paired(texts: Sequence[str]) -> list[str]:
    """Reorders each text's lines: the shared ones first, and then the others so that similar lines align."""
    counts = [Counter(text.split("\n")) for text in texts]
    shared = reduce(and_, counts)
    return ["\n".join([*sorted(shared.elements()), *sorted((own - shared).elements(), key=_form)]) for own in counts]


def _form(line: str) -> tuple[str, str]:
    return re.sub(VALUE, lambda found: found[0] if re.fullmatch("[A-Z]?[a-z]+", found[0]) else "0", line), line
