"""Converts between questions and URL parameters, and describes each parameter for the API's documentation."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from datetime import UTC, datetime
from itertools import chain
from typing import Any, TypeVar
from uuid import UUID

from crossver.app.queries.patterns import Stream
from crossver.app.queries.questions import Question
from crossver.app.runs.fail_on import FailOn
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.plans import read_params
from crossver.domain.targets.typed_selectors import read_selector, read_selectors
from crossver.domain.text.quoting import quoted
from crossver.domain.text.times import format_iso, parse_time

Q = TypeVar("Q", bound=Question[object])

MAX_VALUES = 100
LARGEST_PAGE = 10_000


@dataclass(frozen=True, slots=True)
class Parameter:
    about: str
    read: Callable[[Sequence[str]], Any]
    write: Callable[[Any], Iterable[str]]
    schema: Mapping[str, object]


def _single(
    about: str, read: Callable[[str], object] = str, write: Callable[[Any], str] = str, **schema: object
) -> Parameter:
    return Parameter(about, lambda texts: read(texts[-1]), lambda value: [write(value)], {"type": "string", **schema})


def _repeated(about: str, read: Callable[[str], Iterable[object]], **schema: object) -> Parameter:
    """`read` returns all the values that one text lists."""
    items = {"type": "array", "items": {"type": "string", **schema}, "maxItems": MAX_VALUES}
    return Parameter(about, lambda texts: tuple(chain(*map(read, texts))), lambda values: map(str, values), items)


def _choice_reader(choices: Iterable[str]) -> Callable[[str], str]:
    known = {str(choice): choice for choice in choices}

    def read(text: str) -> str:
        if text not in known:
            raise InputError(f"{quoted(text)} is not one of {', '.join(known)}")
        return known[text]

    return read


def _flag(about: str) -> Parameter:
    word = _choice_reader(["1", "true", "on", "0", "false"])
    return _single(about, lambda text: word(text.lower()) not in ("0", "false"), lambda _: "1", type="boolean")


def _number(about: str, least: int, most: int) -> Parameter:
    def read(text: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", text) or not least <= int(text) <= most:
            raise InputError(f"{quoted(text)} is not a whole number from {least:,} to {most:,}")
        return int(text)

    return _single(about, read, type="integer", minimum=least, maximum=most)


def _time(about: str, *, end: bool) -> Parameter:
    about += ": 2026-03, 2026-03-01, 2026-03-01 12:00 UTC, yesterday, or a time ago such as 7 days."
    return _single(about, lambda text: parse_time(text, datetime.now(UTC), end=end), format_iso, examples=["30d"])


def read_id(text: str) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise UnknownNameError(f"{quoted(text)} is not an id; an id has 32 hexadecimal digits") from None


PARAMETERS: Mapping[str, Parameter] = {
    "as_of": _time("Answer with what was known at this time", end=True),
    "since": _time("List changes since this time, which is 30 days ago by default", end=False),
    "before": _time("List only the runs requested before this time", end=False),
    "name": _single(
        "A reproducer's id, or its file's stem if no other reproducer has the same one.", examples=["ls-garbage"]
    ),
    "key": _single("A cell's key."),
    "run": _single("A run's id."),
    "outcome": _single("An outcome's id.", read_id, format="uuid"),
    "note": _single("A note's id.", read_id, format="uuid"),
    "on": _repeated(
        "Selectors, such as slurm@24.11 or gnu@9.1..9.7. Separate several with commas.",
        read_selectors,
        examples=["gnu", "slurm@25.05"],
    ),
    "from": _single("A selector. The highest measured version that it names is used.", read_selector, examples=["gnu"]),
    "to": _single(
        "A selector. The highest measured version that it names is used.", read_selector, examples=["uutils"]
    ),
    "against": _single(
        "A selector for the version to compare with. The default is each row's first.",
        read_selector,
        examples=["gnu@9.7"],
    ),
    "param": Parameter(
        "Only rows with these values, each as NAME=VALUE.",
        read_params,
        lambda params: (f"{name}={value}" for name, values in params.items() for value in values),
        {"type": "array", "items": {"type": "string"}, "maxItems": MAX_VALUES},
    ),
    "subject": _single("Only this subject: slurm, coreutils, or one that a user defines.", examples=["coreutils"]),
    "tag": _single("Only reproducers with this tag."),
    "q": _single("The text to look for.", examples=["unrecognized option"]),
    "divergent": _flag("Only rows where versions differ."),
    "drains": _flag("Only rows where a node drains."),
    "pattern": _single("A regular expression; ^ and $ match at each line.", examples=["unrecognized"]),
    "stream": _single("Search only this stream.", _choice_reader(Stream), enum=list(Stream)),
    "fail_on": _repeated(
        "The conditions that set the Crossver-Exit-Code header to 1.",
        lambda text: [_choice_reader(FailOn)(text)],
        enum=list(FailOn),
    ),
    "after": _number("List only the events after this position in the log.", 0, 2**53),
    "limit": _number("The most items that a page may hold.", 1, LARGEST_PAGE),
    "offset": _number("The number of items to skip.", 0, 2**31),
    "format": _single(
        "Only JSON is split into pages. Only a run's answer is available as junit.",
        _choice_reader(["json", "text", "markdown", "junit"]),
        enum=["json", "text", "markdown", "junit"],
    ),
    "full": _flag("In the text format, show each output in full."),
    "colour": _flag("In the text format, use terminal colours."),
}


def names_of(kind: type[Question[object]]) -> dict[str, bool]:
    """Maps the name of each of a question's parameters to whether it is required."""
    return {item.name.rstrip("_"): item.default is MISSING and item.default_factory is MISSING for item in fields(kind)}


def read_value(name: str, given: Mapping[str, Sequence[str]]) -> Any:
    """Returns None if the parameter is absent or blank. A form sends its unused fields as empty values."""
    if not (texts := [text for text in given.get(name, ()) if (text if name == "pattern" else text.strip())]):
        return None
    if len(texts) > MAX_VALUES:
        raise InputError(f"{name} is given over {MAX_VALUES} times")
    return PARAMETERS[name].read(texts)


def read_question(kind: type[Q], given: Mapping[str, Sequence[str]]) -> Q:
    values = {item.name: read_value(item.name.rstrip("_"), given) for item in fields(kind)}
    for (name, required), value in zip(names_of(kind).items(), values.values(), strict=True):
        if required and value is None:
            raise InputError(f'"{name}" is missing. {PARAMETERS[name].about}')
    return kind(**{name: value for name, value in values.items() if value is not None})


def written(question: Question[object]) -> dict[str, list[str]]:
    given = {name.rstrip("_"): value for name, value in vars(question).items() if value}
    return {name: list(PARAMETERS[name].write(value)) for name, value in given.items()}
