"""Checks a behaviour against a reproducer's expectations. Verdicts are not stored, but worked out on each read."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import zip_longest

from crossver.domain.checks.expecting import check_failures
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Expectation, Params, Reproducer, fits
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.text.plurals import first_few
from crossver.domain.text.quoting import printable, quoted

MATCH_SECONDS = 1.0


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"


@dataclass(frozen=True, slots=True)
class Judgement:
    failures: tuple[str, ...]
    """There is one short sentence for each expectation that was not met."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.failures else Verdict.PASS


def judge(reproducer: Reproducer, params: Params, target: Target, behaviour: Behaviour) -> Judgement | None:
    """Returns None if no `[[expect]]` entry applies, or if the cell was cancelled or ended in an error."""
    entries = applying(reproducer, params, target)
    if not entries or not behaviour.status.measured:
        return None
    return Judgement(tuple(dict.fromkeys(failure for entry in entries for failure in failures_of(entry, behaviour))))


def expects_status(reproducer: Reproducer, params: Params, target: Target, status: Status) -> bool:
    return any(entry.status == status for entry in applying(reproducer, params, target))


def applying(reproducer: Reproducer, params: Params, target: Target) -> list[Expectation]:
    return [entry for entry in reproducer.expectations if applies(entry, params, target)]


def applies(entry: Expectation, params: Params, target: Target) -> bool:
    return fits(params, entry.params) and _covers(entry.on, target)


@lru_cache(maxsize=4096)
def _covers(on: tuple[str, ...], target: Target) -> bool:
    return not on or any(parse_selector(text).select([target]) for text in on)


def failures_of(entry: Expectation, behaviour: Behaviour) -> Iterator[str]:
    if behaviour.status != entry.status:
        # Everything else would differ too, and reporting it would hide the cause.
        yield f"expected status {entry.status}, but it is {behaviour.status}"
        return
    for part in behaviour.parts:
        if part.is_stream:
            yield from _text_failures(part.name, behaviour.describe(part), entry)
        elif check := _CHECKS.get(part.name):
            yield from check(entry, behaviour)


def _exit_code_failures(entry: Expectation, behaviour: Behaviour) -> Iterator[str]:
    if entry.exit_code not in (None, behaviour.exit_code):
        got = "there is none" if behaviour.exit_code is None else f"it is {behaviour.exit_code}"
        yield f"expected exit code {entry.exit_code}, but {got}"


def _cluster_failures(entry: Expectation, behaviour: Behaviour) -> Iterator[str]:
    if behaviour.nodes is None:
        if entry.drained is not None or entry.nodes or entry.jobs is not None:
            yield "expected to check nodes or jobs, but no cluster was read"
        return
    drained = [node.name for node in behaviour.nodes if node.drained]
    if entry.drained and not drained:
        yield "expected a drain, but no node is drained"
    if entry.drained is False and drained:
        yield f"expected no drain, but {', '.join(drained)} {'are' if drained[1:] else 'is'} drained"
    states = {node.name: node.state for node in behaviour.nodes}
    for name, state in entry.nodes.items():
        if states.get(name) != state:
            yield f"expected {name} to be {state}, but it is {printable(states.get(name, 'not in the cluster'))}"
    jobs = tuple(job.state for job in behaviour.jobs or ())
    if entry.jobs is not None and entry.jobs != jobs:
        yield f"expected {_describe_jobs(entry.jobs)}, but found {_describe_jobs(jobs)}"


_CHECKS = {"exit code": _exit_code_failures, "cluster": _cluster_failures, "checks": check_failures}
"""This maps the name of each part that is not a stream to the function that checks it against an entry."""


def _describe_jobs(states: tuple[str, ...]) -> str:
    return f"job{'s' if states[1:] else ''} {printable(first_few(states, 10))}" if states else "no job"


def _text_failures(stream: str, text: str, entry: Expectation) -> Iterator[str]:
    whole, substrings, patterns = (getattr(entry, stream + suffix) for suffix in ("", "_has", "_matches"))
    if whole is not None and text != whole:
        yield _first_difference(stream, whole, text)
    for substring in substrings:
        if substring not in text:
            yield f"expected {stream} to have {quoted(substring)}, but it is {_quoted_or_empty(text)}"
    for pattern in patterns:
        try:
            if not _matches(pattern, text):
                yield f"expected {stream} to match {quoted(pattern)}, but it is {_quoted_or_empty(text)}"
        except (TimeoutError, MemoryError):
            yield f"expected {stream} to match {quoted(pattern)}, but the search took too long; simplify the pattern"


def _matches(pattern: str, text: str) -> bool:
    import regex  # This is slow to import, and most reproducers have no pattern.

    return regex.search(pattern, text, regex.MULTILINE, timeout=MATCH_SECONDS) is not None


def _first_difference(stream: str, wanted: str, text: str) -> str:
    pairs = list(zip_longest(wanted.splitlines(keepends=True), text.splitlines(keepends=True), fillvalue=""))
    number, (expected, actual) = next((number, pair) for number, pair in enumerate(pairs, 1) if pair[0] != pair[1])
    if not expected and number > 1:
        return f"expected {stream} to end after line {number - 1}, but it goes on with {quoted(actual)}"
    if not wanted:
        return f"expected {stream} to be empty, but it {'starts with' if pairs[1:] else 'is'} {quoted(actual)}"
    place = f"line {number} of {stream}" if pairs[1:] else stream
    return f"expected {place} to be {_quoted_or_empty(expected)}, but it is {_quoted_or_empty(actual)}"


def _quoted_or_empty(text: str) -> str:
    return quoted(text) if text else "empty"
