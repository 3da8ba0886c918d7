"""Holds a suite's checks against an `[[expect]]` entry, and works out the entry that describes them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from crossver.domain.checks.comparing import varying
from crossver.domain.checks.model import FLAKY, MISSING, CheckResult, results_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Expectation
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import printable, quoted

_NAMED = 10
_TO_BE = {"pass": "to pass", "fail": "to fail", "error": "to end in an error", "skip": "to be skipped"}
_IS = {"pass": "passes", "fail": "fails", "error": "ends in an error", "skip": "is skipped"}


def expected_results(entry: Expectation, seen: Behaviour) -> dict[str, str]:
    """Maps each check of which the entry says something to what it says."""
    others = {check.name: entry.other_checks for check in seen.checks or ()} if entry.other_checks else {}
    return others | {name: wanted for wanted, names in entry.checks.items() for name in names}


def unmet_checks(entry: Expectation, seen: Behaviour) -> Iterator[tuple[str, str]]:
    """Yields the name of each check that is not as the entry says, with a sentence about it."""
    results = results_of(seen.checks)
    for name, wanted in expected_results(entry, seen).items():
        if wanted not in (FLAKY, result := results.get(name, MISSING)):
            to_be, it_is = _TO_BE.get(wanted, "to be missing"), _IS.get(result, "is missing")
            yield name, f"expected the check {quoted(name, 160)} {to_be}, but it {it_is}"


def check_failures(entry: Expectation, seen: Behaviour) -> Iterator[str]:
    """Every entry expects the suite to end properly, unless it says otherwise."""
    if seen.checks is None:
        return
    if seen.status is Status.COMPLETED and entry.suite_error != bool(seen.suite_errors):
        if entry.suite_error:
            yield "expected a suite error, but the suite ended properly"
        else:
            yield f"expected the suite to end properly, but: {printable(seen.suite_errors[0])}"
    unmet = (sentence for _, sentence in unmet_checks(entry, seen))
    yield from islice(unmet, _NAMED)
    if more := sum(1 for _ in unmet):
        yield f"expected other results of {counted(more, 'more check')}"
    if len(seen.checks) < entry.checks_at_least:
        yield f"expected at least {counted(entry.checks_at_least, 'check')}, but found {len(seen.checks):,}"


def with_checks_of(claim: Expectation, repeats: Sequence[Behaviour]) -> Expectation:
    """Names only the checks that do not have the commonest result. How far a suite gets in its time is chance."""
    seen = repeats[0]
    if seen.checks is None or seen.status is not Status.COMPLETED:
        return claim
    flaky = varying(repeats) if repeats[1:] else []
    results = results_of(seen.checks) | dict.fromkeys(flaky, FLAKY)
    counts = Counter(results.values())
    usual = max(reversed(CheckResult), key=counts.__getitem__)
    # A check that is added later should have to pass, unless naming all that do not would swell the header.
    usual = usual if len(results) - counts[CheckResult.PASS] > 100 else CheckResult.PASS
    named = defaultdict(list)
    for name in sorted(results):
        named[str(results[name])].append(name)
    return replace(
        claim,
        checks={result: tuple(names) for result, names in sorted(named.items()) if result != usual},
        other_checks=str(usual),
        checks_at_least=min(len(each.checks or ()) for each in repeats),
        suite_error=bool(seen.suite_errors),
    )
