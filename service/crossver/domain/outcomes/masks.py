"""Replaces text that changes from one attempt to the next, such as a pid, with a placeholder like `<pid>`."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from string import ascii_lowercase
from typing import TypeAlias

from crossver.domain.errors import InputError
from crossver.domain.reproducers.model import Mask

JOB, ADDRESS, MEMORY = "job", "address", "memory"
"""These are keys of `Observation.volatile`. Their values are masked unless they are inside a longer number."""

DAYS = "days"
"""This key holds the first and last dates that a cluster could print as its own times. Only a Slurm cell has it."""

PATTERN_SECONDS = 5.0
"""This is the processor time that all of a reproducer's own patterns together may take on one text."""

Volatile: TypeAlias = Mapping[str, tuple[str, ...]]
_Match: TypeAlias = tuple[int, int, str]
_Finder: TypeAlias = Callable[[str], Iterable[_Match]]

_NUMBER = r'(?:\{[^{}]{0,200}"number": ?)?(\d+)'
"""Newer versions of Slurm's JSON wrap a number in an object, which also says whether it is set."""

# In a built-in pattern, the first group is what is replaced and the rest is context.
EVERYWHERE = (
    Mask("version", r"BusyBox (v\d[\w.]* \([^()\n]*\)) multi-call binary"),
    Mask("temporary", r"/tmp/cc([A-Za-z0-9]{6})\.(?:o|s|c|res|ld|le|ltrans\d*)\b"),
    # mktemp's default name has 6 random characters in BusyBox and 10 elsewhere. The template's Xs are not masked.
    Mask("temporary", r"/tmp/tmp\.(?!X{6})([A-Za-z0-9]{10}|[A-Za-z0-9]{6})(?![A-Za-z0-9])"),
    # bash pads the pid of a job that a signal ended, so the padding is masked too.
    Mask("pid", r": line \d+: ( *\d+) (?:Killed|Terminated|Aborted|Hangup|Segmentation fault|Bus error|Broken pipe)"),
)
IN_A_CLUSTER = (
    Mask("pid", r"(?:\b(?:[Pp]id|PID|pgid|[Pp]rocess)[ =:]+|\bSLURM_TASK_PID=|\bAllocNode:Sid=\w+:)(\d+)\b"),
    Mask("pid", r", task +\d+ +\d+ \[(\d+)\]: mask "),
    # The kernel assigns ports in this range. Slurm's own ports are fixed and lower, so they are not masked.
    Mask("port", r"(?:(?:\bctl|\bn\d+|\blocalhost|\d\.\d+\.\d+\.\d+):|(?:\b[Pp]ort|_PORT)[ =:]+)([3-6]\d{4})\b"),
    Mask("time", r"\bSLURM_JOB_(?:START|END)_TIME=(\d+)"),
    # sbatch --test-only adds up unlimited time limits, and prints a time some thousands of years away.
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
    Mask("token", r"\b(eyJ[\w-]{10,200}\.eyJ[\w-]{10,2000}\.[\w-]{20,})"),
    # The rest are in the output of --json, and in slurmrestd's answers.
    Mask("sluid", r'"\w{0,20}sluid": ?"(s[0-9A-Z]{13})"'),
    Mask("time", rf'"(?:boot_time|last_backfill)": ?{_NUMBER}'),
    Mask("duration", rf'"(?:elapsed|planned|microseconds)": ?{_NUMBER}'),
    # A job with no time limit is given one of a year if the backfill scheduler happens to start it.
    Mask(
        "unlimited",
        r'"(?:time_)?limit": ?(null|525600|\{[^{}]{0,200}(?:"infinite": ?true[^{}]{0,80}|: ?525600\s{0,80})\})'
        r',\s{0,80}"(?:time_minimum|total)"',
    ),
    Mask("duration", r'"(?:system|user|total)": ?\{\s{0,80}"seconds": ?(\d+)'),
    Mask("scheduler", r'"STARTED_ON_(SCHEDULE|BACKFILL|SUBMIT)"'),
    # A job's last flags may say what a scheduler happened to do. The list's end is masked with or without them.
    Mask(
        "scheduler",
        r'"flags": ?\[(?:,?\s{0,80}"\w{1,80}"){0,60}?'
        r'((?:,?\s{0,80}"(?:TRES_STR_CALC|BACKFILL_\w{1,20})"){0,5}\s{0,80}\]),\s{0,80}"burst_buffer"',
    ),
    Mask("load", r'"cpu_load": ?(\d+)'),
    Mask("load", r'"load": ?\{\s{0,80}"minimum": ?(\d+,\s{0,80}"maximum": ?\d+)'),
    Mask("memory", rf'"free_mem(?:ory)?": ?{_NUMBER}'),
    Mask("memory", rf'"free": ?\{{\s{{0,80}}"minimum": ?{_NUMBER}'),
    Mask("memory", rf'"free": ?\{{\s{{0,80}}"minimum": ?\{{[^{{}}]{{0,200}}\}},\s{{0,80}}"maximum": ?{_NUMBER}'),
    Mask("port", r'"source": ?"[^"\n]{0,80}:(\d{5}(?:\(fd:\d+\))?)"'),
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
CLOCK = (
    r"(?<!\d)(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)T\d\d:\d\d:\d\d(?:\.\d+)?",
    rf"\b[MTWFS][a-z][a-z] (?P<month>{'|'.join(_MONTHS)}) (?P<day>[ \d]\d) \d\d:\d\d:\d\d (?P<year>\d{{4}})\b",
)
"""Slurm prints a time in these two forms. A time outside `DAYS` came from the script, so it is not masked."""

EPOCH = (
    r'(?:(?P<key>"(?:number|\w{0,40}(?:time|start|end|eligible|submission|last_\w{1,30}))": ?)|(?<![\w.]))(\d{10})\b'
)
"""This matches seconds since 1970. A time in Slurm's JSON is masked within `DAYS`.

Any other such number is masked only if it is from when the cell ran, since a script may print a fixed later time.
"""

LOG_STAMP = re.compile(r"^\[\d{4}-\d\d-\d\dT[\d:.]+\] ")
"""This matches the timestamp at the start of each line of a daemon's log."""

ALONE = {
    JOB: r"(?<!\d)\d+",
    ADDRESS: r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)",
    MEMORY: r"(?<![\w.])\d+(?!\d)",
}
"""Each pattern matches a whole value of its kind, so that job 12 is not masked inside the number 3124."""


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    replaced: tuple[tuple[str, str], ...]
    """Each pair holds a placeholder's name and the text that it replaced."""


def mask(text: str, volatile: Volatile, masks: Sequence[Mask] = (), deadline: float | None = None) -> Masked:
    """Masks until nothing is left to mask, so that masking the result changes nothing."""
    if not text:
        return Masked(text, ())
    deadline = deadline or time.thread_time() + PATTERN_SECONDS
    finders: list[_Finder] = [*(partial(_find_custom, rule, deadline) for rule in masks), *_built_in_finders(volatile)]
    names = {rule.name for rule in (*masks, *EVERYWHERE, *IN_A_CLUSTER)} | ALONE.keys()
    placeholder = re.compile(f"<({'|'.join(map(re.escape, sorted(names)))}|(?:{JOB}|{ADDRESS})-[a-z]+)>")
    replaced: list[tuple[str, str]] = []
    # The loop ends, because each replacement uses up a character that is outside every placeholder.
    while True:
        before = len(replaced)
        for find in finders:
            if matches := list(find(text)):
                text = _replace(text, matches, placeholder, replaced)
        if len(replaced) == before:
            return Masked(text, tuple(replaced))


def mask_lines(lines: Sequence[str], volatile: Volatile, masks: Sequence[Mask] = ()) -> list[str]:
    """Masks many lines as one text, which is far quicker, unless a pattern then reaches from one into the next."""
    deadline = time.thread_time() + PATTERN_SECONDS
    together = mask("\n".join(lines), volatile, masks, deadline).text.split("\n")
    return together if len(together) == len(lines) else [mask(line, volatile, masks, deadline).text for line in lines]


def _replace(text: str, matches: list[_Match], placeholder: re.Pattern[str], replaced: list[tuple[str, str]]) -> str:
    inside = bytearray(len(text) + 1)
    for found in placeholder.finditer(text):
        inside[found.start() + 1 : found.end()] = b"\1" * (len(found[0]) - 1)
    pieces, done = [], 0
    for start, end, name in matches:
        matched = text[start:end]
        # A match may contain the whole of another mask's placeholder, but not its own. Otherwise a pattern such as
        # `^\S+ ` would match again on each pass, and replace the line word by word.
        if start < done or inside[start] or inside[end] or f"<{name}>" in matched or not placeholder.sub("", matched):
            continue
        pieces += [text[done:start], f"<{name}>"]
        replaced.append((name, matched))
        done = end
    return "".join([*pieces, text[done:]])


def _find_custom(rule: Mask, deadline: float, text: str) -> Iterator[_Match]:
    import regex  # Most reproducers have no mask, and this import costs more than the rest of the domain.

    try:
        pattern = regex.compile(rule.pattern, regex.MULTILINE)
        for found in pattern.finditer(text, timeout=max(deadline - time.thread_time(), 1e-6)):
            yield found.start(), found.end(), rule.name
        if time.thread_time() > deadline:
            raise TimeoutError
    except regex.error as error:
        raise InputError(f"the mask pattern '{rule.pattern}' is not a regular expression: {error}") from None
    except TimeoutError:
        advice = "anchor it, or remove a nested repeat"
        raise InputError(f"the mask pattern '{rule.pattern}' ran for over {PATTERN_SECONDS:g} s; {advice}") from None


def _built_in_finders(volatile: Volatile) -> Iterator[_Finder]:
    for rule in (*EVERYWHERE, *(IN_A_CLUSTER if DAYS in volatile else ())):
        yield partial(_find_first_group, rule)
    if DAYS in volatile:
        yield from (partial(_find_clock_times, form, volatile[DAYS]) for form in CLOCK)
        yield partial(_find_epoch_times, volatile[DAYS])
    for name, form in ALONE.items():
        if values := volatile.get(name):
            yield partial(
                _find_known_values, form, {value: _placeholder_name(name, rank) for rank, value in enumerate(values)}
            )


def _find_first_group(rule: Mask, text: str) -> Iterator[_Match]:
    return ((*found.span(1), rule.name) for found in re.finditer(rule.pattern, text))


def _find_clock_times(form: str, days: tuple[str, ...], text: str) -> Iterator[_Match]:
    for found in re.finditer(form, text):
        month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
        if days[0] <= f"{found['year']}-{month:02}-{int(found['day']):02}" <= days[-1]:
            yield *found.span(), "time"


def _find_epoch_times(days: tuple[str, ...], text: str) -> Iterator[_Match]:
    for found in re.finditer(EPOCH, text):
        day = datetime.fromtimestamp(int(found[2]), UTC).date()
        # A cell may run past midnight.
        within = day.isoformat() <= days[-1] if found["key"] else (day - timedelta(days=1)).isoformat() <= days[0]
        if within and days[0] <= day.isoformat():
            yield *found.span(2), "time"


def _find_known_values(form: str, names: Mapping[str, str], text: str) -> Iterator[_Match]:
    return ((*found.span(), names[found[0]]) for found in re.finditer(form, text) if found[0] in names)


def _placeholder_name(name: str, rank: int) -> str:
    """Returns `job`, `job-b`, `job-c` and so on, so that two jobs can be told apart whatever their ids are."""
    letters = ""
    while rank:
        rank, last = divmod(rank, len(ascii_lowercase))
        letters = ascii_lowercase[last] + letters
    return f"{name}-{letters}" if letters and name != MEMORY else name
