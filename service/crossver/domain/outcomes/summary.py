"""Summarises a behaviour in a few words."""

import re
from dataclasses import dataclass

from crossver.domain.checks.model import tally
from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.targets.model import SLURM

_ERROR_MESSAGE = re.compile(r"\b(?:fatal error|fatal|error): .*")
_COMPILER_ERROR = re.compile(r"^(?:<command-line>|\S+\.(?:c|cc|cpp|cxx|h|hpp):\d+:\d+): (?:fatal )?error: ", re.M)
_COMPILER_NOTE = re.compile(r" \(first use in this function\).*")
# A daemon calls these errors, and carries on.
_HARMLESS = re.compile(r"specified more than once|defunct|deprecated|obsolete|\b[Ii]gnor(?:ed|ing)\b")
_UNREADABLE_FILE = re.compile(r"Unable to process configuration file|Could not open/read/parse")
_PLUGIN_FAILED = re.compile(r"(?:failed to|unable to|can ?not) (?:init|open|load)\w* [\w/ ]+ plugin", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Summary:
    headline: str
    detail: str

    def __str__(self) -> str:
        return f"{self.headline} ({self.detail})" if self.detail else self.headline


def summary_of(behaviour: Behaviour, subject: str) -> Summary:
    if behaviour.status in (Status.SETUP_FAILED, Status.CLUSTER_FAILED):
        return Summary(behaviour.status.replace("-", " "), _main_error(behaviour))
    timed_out = behaviour.status is Status.TIMED_OUT
    ending = describe_ending(behaviour)
    if subject != SLURM:
        return Summary(ending, "")
    facts = [summarise_jobs(behaviour.jobs or ()), *unusable_nodes(behaviour.nodes or ())]
    if behaviour.drained is None:
        return Summary("cluster not read", ending)
    if (timed_out or behaviour.checks is not None) and not behaviour.drained:
        return Summary(ending, "; ".join(filter(None, ["no drain", *facts])))
    if timed_out or behaviour.exit_code != 0:
        facts.append(ending)
    return Summary("DRAINS" if behaviour.drained else "no drain", "; ".join(filter(None, facts)))


def failure_of(behaviour: Behaviour) -> Summary | None:
    """Says why the script never ran. It is None if the script ran."""
    if behaviour.status not in (Status.SETUP_FAILED, Status.CLUSTER_FAILED):
        return None
    compiled = behaviour.status is Status.CLUSTER_FAILED or not any(
        map(_COMPILER_ERROR.search, behaviour.streams.values())
    )
    return Summary(behaviour.status.replace("-", " ") if compiled else "does not compile", _main_error(behaviour))


def describe_ending(behaviour: Behaviour) -> str:
    if behaviour.checks is not None:
        trouble = "timed out" if behaviour.status is Status.TIMED_OUT else "suite error" * bool(behaviour.suite_errors)
        return ", ".join(filter(None, [trouble, tally(behaviour.checks)]))
    return "timed out" if behaviour.status is Status.TIMED_OUT else _describe_exit(behaviour.exit_code)


def _describe_exit(code: int | None) -> str:
    return "no exit code" if code is None else f"exit {code}"


def _main_error(behaviour: Behaviour) -> str:
    """Returns the line that a person would look for in a compiler's or a daemon's output."""
    lines = [line.strip() for line in f"{behaviour.stdout}\n{behaviour.stderr}".splitlines() if line.strip()]
    errors = [found[0] for line in lines if (found := _ERROR_MESSAGE.search(line))]
    if not errors:
        return lines[-1] if lines else _describe_exit(behaviour.exit_code)
    if behaviour.status is Status.CLUSTER_FAILED:
        return _why_a_daemon_stopped(errors)
    return _COMPILER_NOTE.sub("", errors[0]).replace("‘", "'").replace("’", "'")


def _why_a_daemon_stopped(errors: list[str]) -> str:
    """Returns the fatal line. Where that does not name the cause, the error that led to it does."""
    fatal = next((error for error in errors if error.startswith("fatal")), "")
    earlier = errors[: errors.index(fatal)] if fatal else errors
    serious = [error for error in earlier if not _HARMLESS.search(error)]
    if not fatal:
        return serious[0] if serious else errors[-1]
    if _UNREADABLE_FILE.search(fatal) and earlier:
        return next((error for error in serious if re.search("[Pp]ars", error)), (serious or earlier)[-1])
    return f"{fatal}, after {serious[0]}" if serious and _PLUGIN_FAILED.search(fatal) else fatal
