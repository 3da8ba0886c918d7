"""Expands and writes Slurm's host lists, such as "gpu[01-02],login"."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, islice, product

_RANGE = re.compile(r"\[([0-9]{1,9}(?:-[0-9]{1,9})?(?:,[0-9]{1,9}(?:-[0-9]{1,9})?)*)\]")
_MOST_RANGES = 8


def expand(text: str, most: int, letters: str = r"[\w.-]+") -> list[str]:
    """Returns the distinct names, or none if this is not a host list. It stops at one name more than `most`."""
    hosts: list[str] = []
    for item in re.findall(r"(?:[^,\s\[]|\[[^\[\]]*\]|\[)+", text):
        pieces = _RANGE.split(item)
        if not re.fullmatch(letters, "".join(pieces[::2]), re.ASCII) or len(pieces) > 2 * _MOST_RANGES + 1:
            return []
        room = most + 1 - len(hosts)
        choices = [list(islice(_numbers(piece), room)) if place % 2 else [piece] for place, piece in enumerate(pieces)]
        hosts += map("".join, islice(product(*choices), room))
        if len(hosts) > most:
            break
    return list(dict.fromkeys(hosts))


def compress(names: Iterable[str]) -> str:
    """Writes the names in their order, with a range for each run of numbers."""
    items = []
    for _, run in groupby(enumerate(names), _run_of):
        first, *rest = (name for _, name in run)
        stem = first.rstrip("0123456789")
        items.append(f"{stem}[{first[len(stem) :]}-{rest[-1][len(stem) :]}]" if rest else first)
    return ",".join(items)


def _run_of(numbered: tuple[int, str]) -> tuple[str, int, int]:
    place, name = numbered
    stem = name.rstrip("0123456789")
    digits = name[len(stem) :]
    return (stem, len(digits), int(digits) - place) if 0 < len(digits) < 10 else (name, 0, place)


def _numbers(ranges: str) -> Iterator[str]:
    for each in ranges.split(","):
        bounds = each.split("-")
        yield from (str(number).zfill(len(bounds[0])) for number in range(int(bounds[0]), int(bounds[-1]) + 1))
