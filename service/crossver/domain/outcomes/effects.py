"""Judges what a difference between two behaviours does to someone who moves from the first to the second.

It reads only what was measured, and cannot know which behaviour is right. Where the signs disagree or are weak, the
answer is `DIFFERS`, because an improvement that is shown as a regression misleads.
"""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from crossver.domain.checks.comparing import changed_checks
from crossver.domain.checks.model import MISSING
from crossver.domain.outcomes.cluster_text import unusable_nodes
from crossver.domain.outcomes.differences import kinds_between
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.parts import Kind
from crossver.domain.outcomes.summary import failure_of

_NEVER_RAN = (Status.SETUP_FAILED, Status.CLUSTER_FAILED)
_FAILED_STATES = ("FAILED", "NODE_FAIL", "BOOT_FAIL", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY")
_REFUSAL = re.compile(
    r"\b(?:unrecognized|unknown|invalid|illegal) option|unexpected argument|wasn't expect|doesn't allow an argument",
    re.IGNORECASE,
)
_ERROR = re.compile(
    rf"{_REFUSAL.pattern}|\b(?:error|fatal):|\bHTTP [45]\d\d\b|: (?:cannot|failed to|unable to) "
    r"|invalid argument|requires an argument|: (?:command )?not found$"
    r"|: (?:No such file or directory|Permission denied|Operation not (?:permitted|supported))",
    re.IGNORECASE,
)
_MAY_BE_AN_ERROR = re.compile(
    r"error|fail|invalid|unable|unknown|denied|refused|never|\bno such\b|(?:not|n't)\b", re.IGNORECASE
)
_PRINTED_STATUS = re.compile(r"\b(?:rc=|exit(?:s|ed)?(?: code| status| with)?[ =])(\d{1,3})\b")
"""Many scripts print the status of the command under test, and exit with 0 themselves."""


class Effect(StrEnum):
    """The members are in the order in which a diff lists them."""

    NOW_FAILS = "now-fails"
    CANNOT_RUN_NOW = "cannot-run-now"
    NOW_WORKS = "now-works"
    DIFFERS = "differs"
    ONLY_WORDING = "only-wording"
    COULD_NOT_RUN_BEFORE = "could-not-run-before"

    @property
    def words(self) -> str:
        return self.replace("-", " ")

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]

    @property
    def hurts(self) -> bool:
        return self in (Effect.NOW_FAILS, Effect.CANNOT_RUN_NOW)


_MEANINGS = {
    Effect.NOW_FAILS: "A node drains, or a command, job or check fails, where it did not before.",
    Effect.CANNOT_RUN_NOW: "The setup fails or the cluster does not start, so the script never runs.",
    Effect.NOW_WORKS: "A drain, a failure or a refusal is gone. If the input was bad, that may be a fault.",
    Effect.DIFFERS: "Neither side is plainly worse, but a script that reads the output may break.",
    Effect.ONLY_WORDING: "Only the text of a message differs.",
    Effect.COULD_NOT_RUN_BEFORE: "The script never ran on the first side, so there is nothing to compare with.",
}


@dataclass(frozen=True, slots=True)
class _Trouble:
    """The signs of failure in one behaviour."""

    script_failed: bool
    node_lost: bool
    failed_jobs: int
    cancelled_jobs: int
    failed_commands: int
    errors: int

    @classmethod
    def of(cls, seen: Behaviour) -> "_Trouble":
        lines, jobs = _lines(seen), seen.jobs or ()
        return cls(
            seen.status is Status.TIMED_OUT or seen.exit_code != 0,
            any(unusable_nodes(seen.nodes or ())),
            sum(job.state in _FAILED_STATES or (job.state == "PENDING" and job.restarts > 0) for job in jobs),
            sum(job.state == "CANCELLED" for job in jobs),
            sum(int(code) != 0 for line in lines if not _ERROR.search(line) for code in _PRINTED_STATUS.findall(line)),
            len(_errors(lines)),
        )

    def fails_beyond(self, other: "_Trouble") -> bool:
        """A script may cancel a job on purpose, so a cancelled job is no failure, but neither is it a success."""
        return (
            self.script_failed > other.script_failed
            or self.node_lost > other.node_lost
            or self.failed_jobs > other.failed_jobs + max(other.cancelled_jobs - self.cancelled_jobs, 0)
            or self.failed_commands > other.failed_commands
        )


def effect_of(before: Behaviour, after: Behaviour) -> Effect:
    if (before.status in _NEVER_RAN) != (after.status in _NEVER_RAN):
        return Effect.CANNOT_RUN_NOW if after.status in _NEVER_RAN else Effect.COULD_NOT_RUN_BEFORE
    if (before.status, after.status) == _NEVER_RAN:
        return Effect.COULD_NOT_RUN_BEFORE  # The setup comes before the cluster, so the second side got further.
    if after.drained and before.drained is False:
        return Effect.NOW_FAILS
    if (before.checks is None) != (after.checks is None):
        return Effect.DIFFERS  # The header gained or lost `checks`, and an exit code cannot be held against them.
    if after.checks is not None:
        return _effect_on_a_suite(before, after)
    if after.status not in _NEVER_RAN:
        if _is_worse(after, before):
            return Effect.NOW_FAILS
        if _is_worse(before, after) and _does_more(after, before):
            return Effect.NOW_WORKS
    return Effect.ONLY_WORDING if _is_reworded(before, after) else Effect.DIFFERS


def new_error(before: Behaviour, after: Behaviour) -> str | None:
    """Returns the line that says what goes wrong in `after` and not in `before`, if there is one."""
    effect = effect_of(before, after)
    if not effect.hurts and effect is not Effect.DIFFERS:
        return None
    if failure := failure_of(after):
        return failure.detail
    if errors := _added(before.suite_errors, after.suite_errors):
        return errors[0]
    added = _added(_lines(before), _lines(after))
    # A script that is known to fail may say so in any words.
    return next((line.strip() for line in _errors(added) or (added if effect.hurts else ())), None)


def _effect_on_a_suite(before: Behaviour, after: Behaviour) -> Effect:
    """A mended check does not outweigh one that no longer passes. One that was never reached cannot have broken."""
    changes = [each for each in changed_checks(before, after) if before.suite_ended or each.before != MISSING]
    lost_a_node = any(unusable_nodes(after.nodes or ())) > any(unusable_nodes(before.nodes or ()))
    if any(each.breaks for each in changes) or before.suite_ended > after.suite_ended or lost_a_node:
        return Effect.NOW_FAILS
    if not after.suite_ended or any(each.loses_a_pass for each in changes):
        return Effect.DIFFERS
    mended = any(each.mends for each in changes) or not (before.suite_ended or after.failing_checks)
    return Effect.NOW_WORKS if mended or (before.drained and after.drained is False) else Effect.DIFFERS


def _is_worse(one: Behaviour, other: Behaviour) -> bool:
    """Tells whether `one` fails at something that `other` does, and at nothing less."""
    ours, theirs = _Trouble.of(one), _Trouble.of(other)
    # A side whose cluster was not read cannot be said to work.
    if theirs.script_failed or theirs.fails_beyond(ours) or (other.drained is None and one.drained is not None):
        return False
    lost = _added(_without_statuses(one.stdout), _without_statuses(other.stdout))
    if not ours.fails_beyond(theirs):
        # An error counts alone only if it replaces a result, and not the same error in words that `_ERROR` misses.
        return ours.errors > theirs.errors and bool(lost) and not any(map(_MAY_BE_AN_ERROR.search, lost))
    # If both sides show trouble and do the same work, one of them only reports the failure more loudly.
    complains = theirs.errors or any(map(_MAY_BE_AN_ERROR.search, _lines(other)))
    both_troubled = complains or theirs.failed_jobs or theirs.node_lost
    return not both_troubled or (bool(lost) and ours.errors >= theirs.errors)


def _does_more(one: Behaviour, other: Behaviour) -> bool:
    """A failure that only stops being reported, such as a full disk, leaves no sign that more was done."""
    return bool(
        _added(_without_statuses(other.stdout), _without_statuses(one.stdout))
        or (one.status, one.nodes, one.jobs) != (other.status, other.nodes, other.jobs)
        or any(map(_REFUSAL.search, _added(_lines(one), _lines(other))))
    )


def _is_reworded(before: Behaviour, after: Behaviour) -> bool:
    if not set(kinds_between(before, after)) <= {Kind.OUTPUT, Kind.WORDING}:
        return False
    old, new = before.stdout.splitlines(), after.stdout.splitlines()
    changed = [*_added(old, new), *_added(new, old)]
    if before.stdout != after.stdout and not (changed and _errors(changed) == changed):
        return False
    if _PRINTED_STATUS.findall(before.stdout) != _PRINTED_STATUS.findall(after.stdout):
        return False
    if not (_added(_lines(before), _lines(after)) and _added(_lines(after), _lines(before))):
        return False
    return before.exit_code != 0 or _Trouble.of(before) == _Trouble.of(after)


def _lines(seen: Behaviour) -> list[str]:
    return [*seen.stderr.splitlines(), *seen.stdout.splitlines()]


def _without_statuses(output: str) -> list[str]:
    return _PRINTED_STATUS.sub("", output).splitlines()


def _errors(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if _ERROR.search(line)]


def _added(before: Iterable[str], after: Iterable[str]) -> list[str]:
    return [line for line in Counter(after) - Counter(before) if line.strip()]
