"""Checks the name of a subject or an implementation against those that the caller knows."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.targets.model import IMPLEMENTATIONS, SUBJECTS, subject_of
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import quoted

NameCheck: TypeAlias = Callable[[str], None]
"""Raises UnknownNameError for a name that no subject or implementation has."""

BUILT_IN = tuple(dict.fromkeys([*SUBJECTS, *IMPLEMENTATIONS]))


def unchecked(name: str) -> None:
    """A NameCheck that accepts every name, for input that has been checked before."""


def check_name(name: str, subjects: Iterable[str]) -> None:
    """Raises UnknownNameError unless the name is built in or is one of `subjects`."""
    known = dict.fromkeys([*BUILT_IN, *in_order(subjects)])
    if name not in known:
        hint = did_you_mean(name[:100], known) or f"; there are {', '.join(known)}."
        fault = f"unknown subject or implementation {quoted(name)}{hint}"
        raise UnknownNameError(
            f"{fault} For a subject of your own, declare a [[subject]] in crossver.toml", on_pages=fault
        )


def refuse_an_implementation(name: str) -> None:
    if subject_of(name) != name:
        raise InputError(
            f'"{name}" is an implementation, and its subject is "{subject_of(name)}"; name that', parameter="subject"
        )


def declared_in(sources: Iterable[Source]) -> set[str]:
    return {subject.name for source in sources for subject in source.subjects}


def in_order(subjects: Iterable[str]) -> list[str]:
    """Sorts subjects as answers list them, with the built-in ones first."""
    given = set(subjects)
    return [*(name for name in SUBJECTS if name in given), *sorted(given.difference(SUBJECTS))]
