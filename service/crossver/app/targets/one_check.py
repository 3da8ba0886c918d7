"""Narrows a suite's results to one check, for a bisect that follows only that."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from crossver.app.queries.results import Result
from crossver.domain.checks.comparing import varying
from crossver.domain.checks.model import some_of
from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.text.quoting import quoted

FLAKY = "flaky: it did not do the same each time"
NOT_REACHED = "the suite did not get as far as this check"


def only_check(seen: Behaviour, name: str | None) -> Behaviour | None:
    """Returns None if the check is missing from a suite that did not end properly, since nothing is known of it."""
    if name is None:
        return seen
    found = tuple(check for check in seen.checks or () if check.name == name)
    return Behaviour(Status.COMPLETED, None, "", "", checks=found) if found or seen.suite_ended else None


def narrowed_to(result: Result, name: str | None) -> Result | None:
    if name is None:
        return result
    if not (each := list(dict.fromkeys(filter(None, (only_check(seen, name) for seen in result.all_seen))))):
        return None
    record = replace(result.record, event=replace(result.record.event, behaviour=each[0].digest))
    return replace(result, record=record, behaviour=each[0], others=tuple(each[1:]), repeats=tuple(each))


def why_flaky(behaviours: Sequence[Behaviour], name: str | None) -> str:
    names = varying(behaviours) if name is None else []
    return f"{FLAKY}, in {some_of(names)}; --check NAME follows one check alone" if names else FLAKY


def require_checks(reproducer: Reproducer, name: str | None) -> None:
    if name is not None and not reproducer.script.checks:
        raise InputError(f'--check needs a script with "checks" in its header, and {reproducer.id} has none')


def require_known(name: str | None, behaviours: Iterable[Behaviour]) -> None:
    """Refuses a name that no suite which ended properly has. A mistyped one would seem to be the same everywhere."""
    suites = list(behaviours)
    names = {check.name for seen in suites for check in seen.checks or ()}
    if name is not None and name not in names and any(seen.suite_ended for seen in suites):
        longer = min((each for each in names if name in each), default="")
        hint = f"; did you mean {quoted(longer, 400)}?" if longer else did_you_mean(name[:200], names)
        raise InputError(f"no version that was tried has the check {quoted(name)}{hint or _LISTED}")


_LISTED = '; "crossver show NAME --format json" lists the checks'
