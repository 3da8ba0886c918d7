"""Decides what an `[[expect]]` entry should say about one behaviour."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto

from crossver.domain.checks.expecting import with_checks_of
from crossver.domain.outcomes.model import Behaviour, Outcome
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.header.expect import JOB_STATES, is_node_state
from crossver.domain.reproducers.model import Expectation, Params, Script

WHOLE_CHARACTERS = 400
WHOLE_LINES = 10
PIECE_CHARACTERS = 80

# Lines and columns move with each edit, and what follows a bracket or a semicolon differs between compilers.
_COMPILERS = re.compile(r"^(?:\S+:\d+:\d+|<command-line>): ((?:fatal )?error|warning): ([^\n\0(;\[]+)", re.MULTILINE)
_ERROR_WORDS = re.compile(r"\b(?:error|fatal)\b|undefined reference")


class Detail(Enum):
    """How much of an output is written."""

    WHOLE = auto()
    """The whole output is written if it is short, and one line of it otherwise."""
    SHARED = auto()
    """Only text without the row's parameter values is written, so that several rows can share the entry."""
    NONE = auto()


def claim_of(
    outcome: Outcome, row: Params, script: Script, out: Detail, err: Detail, others: Sequence[Behaviour] = ()
) -> Expectation:
    """Describes an outcome as an entry with no `on` and no `params`. It omits what a header cannot express."""
    seen = outcome.behaviour
    if seen.checks is not None:
        return with_checks_of(Expectation(status=seen.status, drained=seen.drained), [seen, *others])
    stdout, stdout_has = _text(seen.stdout, seen.status, row, out)
    stderr, stderr_has = _text(seen.stderr, seen.status, row, err)
    jobs = None if seen.jobs is None else tuple(job.state for job in seen.jobs)
    return Expectation(
        status=seen.status,
        exit_code=seen.exit_code if seen.exit_code in range(256) else None,
        drained=seen.drained,
        nodes={} if outcome.settled is False else _nodes(seen, script),
        jobs=jobs if set(jobs or ()) <= set(JOB_STATES) else None,
        stdout=stdout,
        stderr=stderr,
        stdout_has=stdout_has,
        stderr_has=stderr_has,
    )


def not_covered(claim: Expectation, entries: Collection[Expectation]) -> Expectation:
    """Drops from the claim what these entries already check, so that a handwritten check is not repeated."""
    if any(e.stdout is not None or e.stdout_has or e.stdout_matches for e in entries):
        claim = replace(claim, stdout=None, stdout_has=())
    if any(e.stderr is not None or e.stderr_has or e.stderr_matches for e in entries):
        claim = replace(claim, stderr=None, stderr_has=())
    if any(e.other_checks for e in entries):
        claim = replace(claim, checks={}, other_checks="", checks_at_least=0)
    return replace(
        claim,
        exit_code=None if any(e.exit_code is not None for e in entries) else claim.exit_code,
        drained=None if any(e.drained is not None for e in entries) else claim.drained,
        nodes={} if any(e.nodes for e in entries) else claim.nodes,
        jobs=None if any(e.jobs is not None for e in entries) else claim.jobs,
    )


def split_claim(claim: Expectation) -> list[Expectation]:
    """Splits a claim into up to three: how the script ended, its stdout, and its stderr."""
    pieces = (
        replace(claim, stdout=None, stderr=None, stdout_has=(), stderr_has=()),
        Expectation(status=claim.status, stdout=claim.stdout, stdout_has=claim.stdout_has),
        Expectation(status=claim.status, stderr=claim.stderr, stderr_has=claim.stderr_has),
    )
    return [piece for piece in pieces if not checks_only_status(piece)] or [claim]


def checks_only_status(claim: Expectation) -> bool:
    return claim == Expectation(status=claim.status, suite_error=claim.suite_error)


def _nodes(seen: Behaviour, script: Script) -> Mapping[str, str]:
    """Returns the node states to expect, or none if `drained` alone already describes them."""
    states = {node.name: node.state for node in seen.nodes or ()}
    if set(states.values()) == {"idle"} or list(states.values()) == ["drained"]:
        return {}
    names = script.slurm.node_names
    return {name: state for name, state in states.items() if name in names and is_node_state(state)}


def _text(text: str, status: Status, row: Params, detail: Detail) -> tuple[str | None, tuple[str, ...]]:
    """Returns the values for `stdout` and `stdout_has`, or for those of stderr. At most one of the two is set."""
    ended = status is Status.COMPLETED
    if detail is Detail.NONE or not (text or ended):
        return None, ()
    values = [value for value in row.values() if value and value in text] if detail is Detail.SHARED else []
    short = len(text) <= WHOLE_CHARACTERS and text.count("\n") <= WHOLE_LINES
    if ended and short and not values and "\0" not in text and not _COMPILERS.search(text):
        return text, ()
    line = _most_relevant_line(text)
    if values:
        line = max(re.split("|".join(map(re.escape, sorted(values, key=len, reverse=True))), line), key=len)
    piece = line.strip()[:PIECE_CHARACTERS].rstrip()
    return None, (piece,) if piece else ()


def _most_relevant_line(text: str) -> str:
    if diagnostics := _COMPILERS.findall(text):
        return str(min(diagnostics, key=lambda found: found[0] == "warning")[1])
    lines = [line for line in re.split("[\n\0]", text) if line.strip()]
    return next(filter(_ERROR_WORDS.search, lines), lines[0] if lines else "")
