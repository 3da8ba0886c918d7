"""Gives each behaviour of a row the shortest text that sets it apart from the others.

A headline collects facts, the gravest first, until no other behaviour of the row fits them all.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from crossver.domain.checks.comparing import changed_checks
from crossver.domain.outcomes.cluster_text import (
    describe_cluster,
    describe_job,
    nodes_with_reasons,
    summarise_jobs,
    unusable_nodes,
)
from crossver.domain.outcomes.cut_output import CAP_IN_WORDS, up_to_the_cut
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.output_phrases import ORDER, Printed, phrases_apart, printed_in_a_row
from crossver.domain.outcomes.summary import Summary, describe_ending, failure_of
from crossver.domain.targets.model import SLURM
from crossver.domain.text.phrases import Phrase, first_difference, joined, says

HEADLINE_WIDTH = 72
"""No headline is longer, so a renderer that has this much room need not shorten one."""
_PHRASES = 3
_ONLY_ORDER = "only the order of lines differs: "
_RESULT_WORDS = {"pass": "passing", "fail": "failing", "error": "in error", "skip": "skipped"}
_REFUSAL = re.compile(
    r"\b(?:invalid|unrecognized|unknown|illegal|unexpected) (?:option|argument)|\bwasn't expect"
    r"|\boption\b.* (?:doesn't allow an|requires an|is ambiguous)|job submission failed",
    re.IGNORECASE,
)


def distinguishing_summaries(
    behaviours: Sequence[Behaviour], subject: str, cuts: Sequence[tuple[str, ...]] = ()
) -> list[Summary]:
    """Returns a summary for each behaviour, in the order given.

    Different behaviours get different headlines, each one printable line of at most `HEADLINE_WIDTH` characters.
    The detail has the facts about the exit code, the jobs and the nodes that the headline leaves out.
    `cuts` names the streams of each behaviour that the cap cut. The place of a cut sets nothing apart.
    """
    behaviours = up_to_the_cut(behaviours, cuts)
    cut = dict(zip(behaviours, cuts, strict=False))
    mention_drains = any(behaviour.drained for behaviour in behaviours)
    distinct = list(dict.fromkeys(behaviours))
    stdouts = printed_in_a_row("stdout", [behaviour.stdout for behaviour in distinct])
    stderrs = printed_in_a_row("stderr", [behaviour.stderr for behaviour in distinct])
    row = [
        _Facts(behaviour, out, err, cut.get(behaviour, ()), subject, mention_drains)
        for behaviour, out, err in zip(distinct, stdouts, stderrs, strict=True)
    ]
    chosen = [_phrases(own, [other for other in row if other is not own]) for own in row]
    summaries = {
        own.behaviour: Summary(headline, own.detail_beside(headline))
        for own, headline in zip(row, _headlines(chosen), strict=True)
    }
    return [summaries[behaviour] for behaviour in behaviours]


class _Facts:
    """What can be said of one behaviour. A fact that does not apply to it is empty."""

    def __init__(
        self, behaviour: Behaviour, out: Printed, err: Printed, cut: Sequence[str], subject: str, mention_drains: bool
    ) -> None:
        self.behaviour, self.stdout, self.stderr, self.cut_streams = behaviour, out, err, cut
        self.cut = f"{' and '.join(cut)} cut at {CAP_IN_WORDS}" if cut else ""
        self.failure = failure_of(behaviour)
        self.cause = self.failure.detail.removeprefix("error: ") if self.failure else ""
        self.ending = describe_ending(behaviour)
        self.ended_well = self.ending == "exit 0"
        self.jobs = summarise_jobs(behaviour.jobs or ())
        self.nodes = "; ".join(unusable_nodes(behaviour.nodes or ()))
        self.verdict = self._verdict(subject, mention_drains)

    def _verdict(self, subject: str, mention_drains: bool) -> str:
        if self.failure:
            return self.failure.headline
        if self.behaviour.drained:
            return "DRAINS"
        if subject == SLURM and self.behaviour.drained is None:
            return "cluster not read"
        if self.behaviour.status is Status.TIMED_OUT:
            return self.ending
        return "no drain" if mention_drains else ""

    def detail_beside(self, headline: str) -> str:
        if self.failure:
            return "" if self.cause in headline else self.failure.detail
        facts = (self.jobs, self.nodes, "" if self.ended_well else self.ending)
        return "; ".join(fact for fact in facts if fact and not says(headline, fact))


def _phrases(own: _Facts, others: Sequence[_Facts]) -> list[Phrase]:
    if own.behaviour.checks is not None:
        return _suite_phrases(own, others)
    phrases = [Phrase(own.verdict)] if own.verdict else []
    for phrase in _apart(own, [other for other in others if other.verdict == own.verdict], others):
        # A fact in full replaces its short form, as "job FAILED, signal 9" does "job FAILED".
        phrases = [each for each in phrases if not phrase.text.startswith((f"{each.text}, ", f"{each.text}: "))]
        phrases.append(phrase)
        if len(phrases) == _PHRASES:
            break
    if all(phrase.weak for phrase in phrases) and len(phrases) < _PHRASES:
        return _with_gist(phrases, own, others)
    last = phrases[-1]
    if last.prefix.startswith(ORDER) and len({with_sorted_lines(each.behaviour) for each in (own, *others)}) == 1:
        phrases[-1] = replace(last, prefix=last.prefix.replace(ORDER, _ONLY_ORDER))
    return phrases


def _suite_phrases(own: _Facts, others: Sequence[_Facts]) -> list[Phrase]:
    """Counts the checks. Where another behaviour has the same counts, it adds the first thing that differs."""
    phrases = [Phrase(own.verdict)] * (own.verdict not in ("", own.ending)) + [Phrase(own.ending)]
    if rival := next((each for each in others if (each.verdict, each.ending) == (own.verdict, own.ending)), None):
        errors = [error for error in own.behaviour.suite_errors if error not in rival.behaviour.suite_errors]
        if changes := changed_checks(rival.behaviour, own.behaviour):
            name, result = changes[0].name, changes[0].after
            phrases.append(Phrase(name, len(name) - 1, f"{_RESULT_WORDS.get(result, result)} here: "))
        elif fact := (errors[0] if errors else own.nodes):
            phrases.append(Phrase(fact))
    return phrases


def _with_gist(weak: list[Phrase], own: _Facts, others: Sequence[_Facts]) -> list[Phrase]:
    """Adds what the script printed, or else what became of its jobs, to phrases that say too little."""
    lines = own.stdout.lines
    if not lines:
        return [Phrase(own.jobs or own.ending), *weak] if own.ended_well else weak
    ran = [other.stdout for other in others if not other.failure]
    if "stdout" in own.cut_streams:
        line = own.stdout.telling_line(ran) or own.cut
    elif not ran and len(own.stdout.text) <= HEADLINE_WIDTH - len(lines):
        line = ", ".join(lines)
    else:
        line = own.stdout.telling_line(ran) or lines[-1]
    if not own.ended_well:
        return [*weak, Phrase(line)]
    shared_with_a_failure = any(not other.ended_well and line in other.stdout.counts for other in others)
    return [*[Phrase(own.ending)] * shared_with_a_failure, Phrase(line), *weak]


def _apart(own: _Facts, rivals: Sequence[_Facts], others: Sequence[_Facts]) -> Iterator[Phrase]:
    """Yields each fact that rules out a rival which the facts before it left standing."""

    def tell(fact: Callable[[_Facts], str], absent: str = "") -> Iterator[Phrase]:
        nonlocal rivals
        text = fact(own)
        if differing := [theirs for rival in rivals if (theirs := fact(rival)) != text]:
            rivals = [rival for rival in rivals if fact(rival) == text]
            if text or absent:
                yield Phrase(text or absent, max(first_difference(text, theirs) for theirs in differing), weak=not text)

    yield from tell(lambda each: each.cause)
    if not own.verdict and (not own.ended_well or (own.stderr.lines and not own.stdout.lines)):
        yield _ending(own, others)
        first = own.stderr.lines[:1]
        rivals = [rival for rival in rivals if rival.ending == own.ending and first in ([], rival.stderr.lines[:1])]
    elif not own.verdict:
        # The headlines of the others say that they failed, so it need not be said that this one did not.
        rivals = [rival for rival in rivals if rival.ended_well]
    yield from tell(_unusable_states, "nodes usable")
    yield from tell(lambda each: each.nodes)
    if any(_job_states(rival) != _job_states(own) for rival in rivals):
        yield from tell(lambda each: each.jobs, "no job")
    if not own.failure:
        yield from tell(lambda each: each.ending)
    if own.cut:
        # A line that only a rival has may lie past the cut.
        yield from tell(lambda each: each.cut)
    yield from phrases_apart(own.stdout, [rival.stdout for rival in rivals])
    rivals = [rival for rival in rivals if rival.stdout.text == own.stdout.text]
    yield from phrases_apart(own.stderr, [rival.stderr for rival in rivals])
    rivals = [rival for rival in rivals if rival.stderr.text == own.stderr.text]
    yield from tell(lambda each: each.jobs, "no job")
    yield from tell(lambda each: "; ".join(nodes_with_reasons(each.behaviour.nodes or ())), "no node has a reason")
    signalled = any(job.signal for rival in rivals for job in rival.behaviour.jobs or ())
    yield from tell(lambda each: _job_endings(each, signalled))
    yield from tell(lambda each: describe_cluster(each.behaviour.nodes, each.behaviour.jobs))
    yield from tell(lambda each: each.ending)


def _ending(own: _Facts, others: Sequence[_Facts]) -> Phrase:
    """Says how the script ended, with the first line of its error text."""
    if not own.stderr.lines:
        return Phrase(own.ending, weak=True)
    line = own.stderr.lines[0]
    # "refused" leaves out the exit code, so it is only for a row in which every failure has the same one.
    codes = {each.ending for each in (own, *others) if not (each.ended_well or each.failure)}
    prefix = "refused: " if codes == {own.ending} and _REFUSAL.search(line[:200]) else f"{own.ending}: "
    return own.stderr.quote_against(line, [other.stderr for other in others], prefix)


def _unusable_states(facts: _Facts) -> str:
    return "; ".join(unusable_nodes(replace(node, reason=None) for node in facts.behaviour.nodes or ()))


def _job_states(facts: _Facts) -> set[tuple[str, bool]]:
    return {(job.state, bool(job.restarts)) for job in facts.behaviour.jobs or ()}


def _job_endings(facts: _Facts, mention_signals: bool) -> str:
    return "; ".join(
        f"job {describe_job(job)}{', no signal' if mention_signals and not (job.signal or job.exit_code) else ''}"
        for job in facts.behaviour.jobs or ()
    )


def _headlines(chosen: Sequence[Sequence[Phrase]]) -> list[str]:
    """Fits each list of phrases into a line. Lines that read alike all the same are numbered."""
    lines = [_line(phrases, HEADLINE_WIDTH) for phrases in chosen]
    uses = Counter(lines)
    for place, phrases in enumerate(chosen):
        if uses[lines[place]] > 1:
            # The last phrase has failed to tell them apart, so it gives its room to the number.
            shared = _line(phrases[:-1] or phrases, HEADLINE_WIDTH - len(", variant 9999"))
            numbered = (f"{shared}, variant {number}" for number in count(1))
            lines[place] = next(line for line in numbered if line not in uses and line not in lines)
    return lines


def _line(phrases: Sequence[Phrase], width: int) -> str:
    return " ".join(Phrase(joined(phrases, width)).fitted(width).split())
