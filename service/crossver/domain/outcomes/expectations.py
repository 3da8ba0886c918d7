"""Verdicts: a behaviour held against a reproducer's expectations, when it is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from itertools import zip_longest

from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Expectation, Params, Reproducer, fits
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.text.quoting import printable, quoted

MATCH_SECONDS = 1.0


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"


@dataclass(frozen=True, slots=True)
class Judgement:
    failures: tuple[str, ...]
    """A short sentence for each thing that did not hold."""

    @property
    def verdict(self) -> Verdict:
        return Verdict.FAIL if self.failures else Verdict.PASS


def judge(reproducer: Reproducer, params: Params, target: Target, behaviour: Behaviour) -> Judgement | None:
    """None where no entry applies, and where the status says nothing about the target."""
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


def failures_of(entry: Expectation, seen: Behaviour) -> Iterator[str]:
    if seen.status != entry.status:
        # All else would differ too, and only bury the cause.
        yield f"expected status {entry.status}, but it is {seen.status}"
        return
    for part in seen.parts:
        if part.is_stream:
            yield from _text_failures(part.name, seen.describe(part), entry)
        elif check := _CHECKS.get(part.name):
            yield from check(entry, seen)


def _exit_code_failures(entry: Expectation, seen: Behaviour) -> Iterator[str]:
    if entry.exit_code not in (None, seen.exit_code):
        got = "there is none" if seen.exit_code is None else f"it is {seen.exit_code}"
        yield f"expected exit code {entry.exit_code}, but {got}"


def _cluster_failures(entry: Expectation, seen: Behaviour) -> Iterator[str]:
    if seen.nodes is None or seen.jobs is None:
        if entry.drained is not None or entry.nodes or entry.jobs is not None:
            yield "expected to check nodes or jobs, but no cluster was read"
        return
    drained = [node.name for node in seen.nodes if node.drained]
    if entry.drained and not drained:
        yield "expected a drain, but no node is drained"
    if entry.drained is False and drained:
        yield f"expected no drain, but {', '.join(drained)} {'are' if drained[1:] else 'is'} drained"
    states = {node.name: node.state for node in seen.nodes}
    for name, state in entry.nodes.items():
        if states.get(name) != state:
            yield f"expected {name} to be {state}, but it is {printable(states.get(name, 'not in the cluster'))}"
    jobs = tuple(job.state for job in seen.jobs)
    if entry.jobs is not None and entry.jobs != jobs:
        yield f"expected {_jobs(entry.jobs)}, but found {_jobs(jobs)}"


_CHECKS = {"exit code": _exit_code_failures, "cluster": _cluster_failures}
"""For each part that is not a stream, by its name, the function that holds it against an `[[expect]]` entry."""


def _jobs(states: tuple[str, ...]) -> str:
    listed = ", ".join(states[:10]) + (f" and {len(states) - 10} more" if states[10:] else "")
    return f"job{'s' if states[1:] else ''} {printable(listed)}" if states else "no job"


def _text_failures(stream: str, text: str, entry: Expectation) -> Iterator[str]:
    whole, pieces, patterns = (getattr(entry, stream + suffix) for suffix in ("", "_has", "_matches"))
    if whole is not None and text != whole:
        yield _first_difference(stream, whole, text)
    for piece in pieces:
        if piece not in text:
            yield f"expected {stream} to have {quoted(piece)}, but it is {_shown(text)}"
    for pattern in patterns:
        try:
            if not _matches(pattern, text):
                yield f"expected {stream} to match {quoted(pattern)}, but it is {_shown(text)}"
        except (TimeoutError, MemoryError):
            yield f"expected {stream} to match {quoted(pattern)}, but the search took too long; simplify the pattern"


def _matches(pattern: str, text: str) -> bool:
    import regex  # Slow to import, and most reproducers have no pattern.

    return regex.search(pattern, text, regex.MULTILINE, timeout=MATCH_SECONDS) is not None


def _first_difference(stream: str, wanted: str, text: str) -> str:
    pairs = zip_longest(wanted.splitlines(keepends=True), text.splitlines(keepends=True), fillvalue="")
    number, (ours, theirs) = next((number, pair) for number, pair in enumerate(pairs, 1) if pair[0] != pair[1])
    if not ours and number > 1:
        return f"expected {stream} to end after line {number - 1}, but it goes on with {quoted(theirs)}"
    place = f"line {number} of {stream}" if number > 1 else stream
    return f"expected {place} to be {_shown(ours)}, but it is {_shown(theirs)}"


def _shown(text: str) -> str:
    return quoted(text) if text else "empty"
