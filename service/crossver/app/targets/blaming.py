"""Finds the tools that make two coreutils targets differ. It records nothing, since a swapped cell is no version."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Protocol

from crossver.app.targets.images import Offer, needed_for_one
from crossver.domain.blame.calls import CallPair, Trace, differing_calls, suspects
from crossver.domain.blame.findings import Change, Conclusion, Finding, Side, Trial, find
from crossver.domain.checks.comparing import varying
from crossver.domain.checks.model import MISSING, results_of
from crossver.domain.errors import BuildError, InputError, SandboxError, UnknownNameError, did_you_mean
from crossver.domain.events import Host
from crossver.domain.outcomes.caveats.model import Caveat, Measurement, logs_of
from crossver.domain.outcomes.caveats.rules import caveats_of
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.model import COREUTILS, Target
from crossver.domain.targets.selectors import Selector, select, sparing
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.quoting import quoted


@dataclass(frozen=True, slots=True)
class BlameQuestion:
    reproducer: Reproducer
    params: Params
    sides: Mapping[Side, tuple[Source, Target]]
    check: str | None = None

    def target(self, side: Side) -> Target:
        return self.sides[side][1]

    def name(self, side: Side) -> str:
        """Adds the source if both sides are builds of one version."""
        target = self.target(side)
        return target.selector if str(target) == str(self.target(side.other)) else str(target)


class Swapper(Protocol):
    """Measures the trials of one question."""

    @property
    def tools(self) -> Sequence[str]:
        """Returns the names of all the tools that a target may have."""

    def provenance(self, side: Side) -> tuple[Image, Host]: ...

    def measure(self, trial: Trial) -> tuple[Observation, Trace]:
        """The trace is empty unless the trial is traced. Raises SandboxError, BuildError or StoppedError."""


@dataclass(slots=True)
class Blame:
    question: BlameQuestion
    behaviours: dict[Trial, Behaviour] = field(default_factory=dict)
    traces: dict[Side, Trace] = field(default_factory=dict)
    calls: Sequence[CallPair] = ()
    """These are the calls that differ, of all tools. Each was made on a real target, with no tool swapped."""
    findings: Mapping[Finding, Sequence[str]] = field(default_factory=dict)
    """Each finding maps to the checks that it is about, and to none if it is about the whole script."""
    caveats: dict[Side, Sequence[Caveat]] = field(default_factory=dict)
    reason: str | None = None
    """This says why a trial could not be measured, or why the two sides could not be compared."""

    @property
    def conclusion(self) -> Conclusion:
        drawn = {finding.conclusion for finding in self.findings}
        return next((each for each in Conclusion if each in drawn), Conclusion.NOT_MEASURED)

    @property
    def tools(self) -> list[str]:
        return sorted({tool for finding in self.findings for tool in finding.tools})

    def calls_of(self, tool: str) -> list[CallPair]:
        """Those with different exit codes come first, since output may differ only by a temporary name."""
        pairs = [pair for pair in self.calls if pair.tool == tool]
        return sorted(
            pairs, key=lambda each: not (each.on and each.against) or each.on.exit_code == each.against.exit_code
        )

    def lacking(self, tool: str) -> Side | None:
        return next((side for side, trace in self.traces.items() if tool not in trace.tools), None)

    @property
    def changed_by_tracing(self) -> list[Side]:
        return [s for s in self.traces if self.behaviours[Trial(s, Change.TRACED)] != self.behaviours[Trial(s)]]


def only_row(request: Request, check: str | None) -> Params:
    """Refuses a request that is not about one cell of coreutils on each side."""
    [reproducer] = request.reproducers
    if reproducer.script.subject != COREUTILS:
        subject = reproducer.script.subject
        raise InputError(f'blame swaps coreutils tools, and {reproducer.id} is about {subject}; try "crossver bisect"')
    if check is not None and not reproducer.script.checks:
        raise InputError(f'{reproducer.id} has no "checks" in its header; add that, or leave out --check')
    request.check()
    params, *more = request.rows_of(reproducer)
    if more:
        choices = (f"--param {quoted(f'{k}={v}')}" for k, v in params.items() if any(row[k] != v for row in more))
        raise InputError(f"blame is for one row, and {len(more) + 1:,} fit; choose, as in {' '.join(choices)}")
    return params


def worth_building(
    request: Request, named: Mapping[Side, Selector], offered: Collection[Target], unbuilt: Collection[Target]
) -> list[Target]:
    wanted = []
    for side, selector in named.items():
        only = partial(_only_target, request, side, selector, offered, unbuilt)
        wanted += needed_for_one([selector], select([selector], offered, unbuilt=unbuilt), only)
    return wanted


def sides_of(request: Request, named: Mapping[Side, Selector], offer: Offer) -> dict[Side, tuple[Source, Target]]:
    targets = {side: _only_target(request, side, each, offer.targets, offer.unbuilt) for side, each in named.items()}
    if targets[Side.ON] == targets[Side.AGAINST]:
        raise InputError(f"--on and --against both name {targets[Side.ON]}; choose two targets")
    for target in targets.values():
        if target.source in offer.failures:
            raise BuildError(offer.failures[target.source])
    sources = {source.name: source for source in offer.sources}
    return {side: (sources[target.source], target) for side, target in targets.items()}


def _only_target(
    request: Request, side: Side, selector: Selector, offered: Collection[Target], unbuilt: Collection[Target]
) -> Target:
    own = [target for target in offered if target.subject == COREUTILS]
    named = select(sparing([selector], request.on_demand), own, unbuilt=unbuilt)
    if len(named) == 1:
        return named[0]
    choices = ", ".join(selectors_for(named or own, own).values())
    if named:
        raise InputError(f"--{side} {selector} names {len(named)} targets; choose one of {choices}")
    raise UnknownNameError(f"no source offers {selector} as coreutils; choose --{side} from {choices}")


def blame(question: BlameQuestion, swapper: Swapper, report: Callable[[int, Trial], None]) -> Blame:
    """`report` is told the number of each measurement, as it starts."""
    found, reproducer = Blame(question), question.reproducer
    results: dict[Trial, dict[str, str]] = {}
    unchanged: dict[Side, Observation] = {}

    def behaviour(trial: Trial) -> Behaviour:
        if trial not in found.behaviours:
            report(len(found.behaviours) + 1, trial)
            observation, trace = swapper.measure(trial)
            found.behaviours[trial] = normalise(observation, reproducer.masks, unordered=reproducer.unordered).behaviour
            results[trial] = results_of(found.behaviours[trial].checks)
            if trial.change is Change.TRACED:
                found.traces[trial.side] = trace
            if trial == Trial(trial.side):
                unchanged[trial.side] = observation
        return found.behaviours[trial]

    def finding_for(check: str | None, likely: Sequence[str]) -> Finding:
        def see(trial: Trial) -> Hashable:
            whole = behaviour(trial)
            return whole if check is None else results[trial].get(check, MISSING)

        return find(see, likely, swapper.tools)

    try:
        on, against = (behaviour(Trial(side)) for side in Side)
        row = {side: _measurement(question, side, unchanged[side], *swapper.provenance(side)) for side in Side}
        found.caveats = {side: caveats_of(row[side], list(row.values())) for side in Side}
        if on == against and (unseen := _unseen(on, unchanged[Side.ON])):
            found.reason = f"On both targets {unseen}, so a difference may have gone unseen."
            return found
        checks = _checks_to_blame(question, [on, against])
        for side in Side:
            behaviour(Trial(side, Change.TRACED))
        traces = found.traces[Side.ON], found.traces[Side.AGAINST]
        found.calls = differing_calls(*traces, reproducer.masks)
        likely = suspects(*traces, found.calls)
        # One measurement holds every check's result, so checks with the same cause share all their measurements.
        grouped = defaultdict(list)
        for check in checks:
            grouped[finding_for(check, likely)].append(check)
        found.findings = grouped or {finding_for(None, likely): []}
    except (SandboxError, BuildError) as error:
        found.reason = str(error)
    return found


def _measurement(question: BlameQuestion, side: Side, seen: Observation, image: Image, host: Host) -> Measurement:
    """The rules for caveats read a suite's output too, although it is no part of its behaviour."""
    whole = normalise(replace(seen, check_reports=None), question.reproducer.masks).behaviour
    provenance = image.packages, logs_of(seen), seen.limits_hit, host.limits, host.is_vm, host.is_emulated
    return Measurement(question.reproducer, question.params, question.target(side), whole, *provenance)


def _unseen(shared: Behaviour, observation: Observation) -> str:
    """Says why two equal behaviours do not show that their targets are alike."""
    if shared.status is not Status.COMPLETED:
        return "the script timed out" if shared.status is Status.TIMED_OUT else '"build" or "setup" failed'
    if Limit.OUTPUT in observation.limits_hit:
        return "the output was cut at its cap"
    return f"the suite did not end properly ({shared.suite_errors[0]})" if shared.suite_errors else ""


def _checks_to_blame(question: BlameQuestion, sides: Sequence[Behaviour]) -> list[str]:
    if question.check is None:
        return varying(sides)
    names = [check.name for side in sides for check in side.checks or ()]
    if question.check not in names:
        hint = did_you_mean(question.check[:200], names) or '; "crossver run" shows what they report'
        raise UnknownNameError(f"neither target reports a check {quoted(question.check)}{hint}")
    return [question.check]
