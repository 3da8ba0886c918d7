"""Masks: what is known to be volatile, and its replacement with `<name>`."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from string import ascii_lowercase
from typing import TypeAlias

from crossver.domain.errors import InputError
from crossver.domain.reproducers.model import Mask

JOB, ADDRESS, MEMORY = "job", "address", "memory"
"""Keys of `Observation.volatile` whose values are masked wherever they stand alone."""

DAYS = "days"
"""The key for the first and last dates that a cluster's clock could yield. Only a Slurm cell has it."""

PATTERN_SECONDS = 5.0
"""For all of a reproducer's patterns on one text."""

Volatile: TypeAlias = Mapping[str, tuple[str, ...]]
_Hit: TypeAlias = tuple[int, int, str]
_Finder: TypeAlias = Callable[[str], Iterable[_Hit]]

# In a built-in pattern, the first group is what is replaced and the rest is context.
EVERYWHERE = (
    Mask("version", r"BusyBox (v\d[\w.]* \([^()\n]*\)) multi-call binary"),
    Mask("temporary", r"/tmp/cc([A-Za-z0-9]{6})\.(?:o|s|c|res|ld|le|ltrans\d*)\b"),
    # mktemp's default name: BusyBox draws 6 characters, the others 10. The template itself, in a message, stays.
    Mask("temporary", r"/tmp/tmp\.(?!X{6})([A-Za-z0-9]{10}|[A-Za-z0-9]{6})(?![A-Za-z0-9])"),
    # bash pads the pid of a job that a signal ended, so the padding goes too.
    Mask("pid", r": line \d+: ( *\d+) (?:Killed|Terminated|Aborted|Hangup|Segmentation fault|Bus error|Broken pipe)"),
)
IN_A_CLUSTER = (
    Mask("pid", r"(?:\b(?:[Pp]id|PID|pgid|[Pp]rocess)[ =:]+|\bSLURM_TASK_PID=|\bAllocNode:Sid=\w+:)(\d+)\b"),
    # Slurm's own ports are fixed and below these, which the kernel hands out.
    Mask("port", r"(?:(?:\bctl|\bn\d+|\blocalhost|\d\.\d+\.\d+\.\d+):|(?:\b[Pp]ort|_PORT)[ =:]+)([3-6]\d{4})\b"),
    Mask("time", r"\bSLURM_JOB_(?:START|END)_TIME=(\d+)"),
    # sbatch --test-only adds up unlimited time limits, and names a second some thousands of years away.
    Mask("time", r" to start at (\d{5,}-\d\d-\d\dT\d\d:\d\d:\d\d)"),
    Mask("duration", r"\bRunTime=(\d\d:\d\d:\d\d)"),
    Mask(
        "duration",
        r" (?:R|CG|CD|CA|F|RUNNING|COMPLETI|COMPLETE|CANCELLE|FAILED) ( *\d+:\d\d) +(?:\d+|UNLIMITED|[\d:-]+ +\d+) ",
    ),
    Mask("memory", r"\bFreeMem=(\d+)"),
    Mask("sluid", r"SLUID=(s[0-9A-Z]{13})\b"),
    Mask("load", r"\bCPULoad=(\d+\.\d+)"),
    Mask("uptime", r"\bUpTime=([\d:-]+)"),
    Mask("kernel", r"\bOS=Linux (\d[^\n]*)"),
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
CLOCK = (
    r"(?<!\d)(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)T\d\d:\d\d:\d\d(?:\.\d+)?",
    rf"\b[MTWFS][a-z][a-z] (?P<month>{'|'.join(_MONTHS)}) (?P<day>[ \d]\d) \d\d:\d\d:\d\d (?P<year>\d{{4}})\b",
)
"""The two forms in which Slurm prints a time. Only one within DAYS is masked: any other was typed, not read."""

LOG_STAMP = re.compile(r"^\[\d{4}-\d\d-\d\dT[\d:.]+\] ")
"""The time with which a daemon opens each line of its log."""

ALONE = {
    JOB: r"(?<!\d)\d+",
    ADDRESS: r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)",
    MEMORY: r"(?<![\w.])\d+(?!\d)",
}
"""What a known value looks like when it is not a part of something longer."""


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    replaced: tuple[tuple[str, str], ...]
    """Each name that was put in, with the text that it took the place of."""


def mask(text: str, volatile: Volatile, masks: Sequence[Mask] = ()) -> Masked:
    """Masks until nothing is left to mask, so that masking the result changes nothing."""
    if not text:
        return Masked(text, ())
    deadline = time.monotonic() + PATTERN_SECONDS
    finders: list[_Finder] = [*(partial(_own, own, deadline) for own in masks), *_built_in(volatile)]
    names = {rule.name for rule in (*masks, *EVERYWHERE, *IN_A_CLUSTER)} | ALONE.keys()
    placeholder = re.compile(f"<({'|'.join(map(re.escape, sorted(names)))}|(?:{JOB}|{ADDRESS})-[a-z]+)>")
    replaced: list[tuple[str, str]] = []
    # This ends: each replacement uses up a character that is outside every placeholder.
    while True:
        before = len(replaced)
        for find in finders:
            if hits := list(find(text)):
                text = _replace(text, hits, placeholder, replaced)
        if len(replaced) == before:
            return Masked(text, tuple(replaced))


def _replace(text: str, hits: list[_Hit], placeholder: re.Pattern[str], replaced: list[tuple[str, str]]) -> str:
    inside = bytearray(len(text) + 1)
    for found in placeholder.finditer(text):
        inside[found.start() + 1 : found.end()] = b"\1" * (len(found[0]) - 1)
    pieces, done = [], 0
    for start, end, name in hits:
        taken = text[start:end]
        # A hit may swallow another mask's placeholder whole. Swallowing its own, `^\S+ ` would eat a line word by word.
        if start < done or inside[start] or inside[end] or f"<{name}>" in taken or not placeholder.sub("", taken):
            continue
        pieces += [text[done:start], f"<{name}>"]
        replaced.append((name, taken))
        done = end
    return "".join([*pieces, text[done:]])


def _own(own: Mask, deadline: float, text: str) -> Iterator[_Hit]:
    import regex  # Most reproducers have no mask, and this import costs more than the rest of the domain.

    try:
        pattern = regex.compile(own.pattern, regex.MULTILINE)
        for found in pattern.finditer(text, timeout=max(deadline - time.monotonic(), 1e-6)):
            yield found.start(), found.end(), own.name
        if time.monotonic() > deadline:
            raise TimeoutError
    except regex.error as error:
        raise InputError(f"the mask pattern '{own.pattern}' is not a regular expression: {error}") from None
    except TimeoutError:
        raise InputError(
            f"the mask pattern '{own.pattern}' ran for over {PATTERN_SECONDS:g} s; anchor it, or remove a nested repeat"
        ) from None


def _built_in(volatile: Volatile) -> Iterator[_Finder]:
    for rule in (*EVERYWHERE, *(IN_A_CLUSTER if DAYS in volatile else ())):
        yield partial(_in_context, rule)
    if DAYS in volatile:
        yield from (partial(_clock_times, form, volatile[DAYS]) for form in CLOCK)
    for name, form in ALONE.items():
        if values := volatile.get(name):
            yield partial(_known, form, {value: _ranked(name, rank) for rank, value in enumerate(values)})


def _in_context(rule: Mask, text: str) -> Iterator[_Hit]:
    return ((*found.span(1), rule.name) for found in re.finditer(rule.pattern, text))


def _clock_times(form: str, days: tuple[str, ...], text: str) -> Iterator[_Hit]:
    for found in re.finditer(form, text):
        month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
        if days[0] <= f"{found['year']}-{month:02}-{int(found['day']):02}" <= days[-1]:
            yield *found.span(), "time"


def _known(form: str, names: Mapping[str, str], text: str) -> Iterator[_Hit]:
    return ((*found.span(), names[found[0]]) for found in re.finditer(form, text) if found[0] in names)


def _ranked(name: str, rank: int) -> str:
    """`job`, `job-b`, `job-c`…: two jobs stay apart, whichever id a version starts from."""
    letters = ""
    while rank:
        rank, last = divmod(rank, len(ascii_lowercase))
        letters = ascii_lowercase[last] + letters
    return f"{name}-{letters}" if letters and name != MEMORY else name
