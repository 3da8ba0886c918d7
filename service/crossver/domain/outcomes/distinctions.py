"""Gives each behaviour of a row the shortest text that sets it apart from the others.

A headline collects facts, the gravest first, until no other behaviour of the row fits them all.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice

from crossver.domain.outcomes.cluster_text import describe_cluster, describe_job, summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.output_phrases import Printed, phrases_apart
from crossver.domain.outcomes.summary import Summary, describe_ending, failure_of
from crossver.domain.targets.model import SLURM
from crossver.domain.text.phrases import Phrase, first_difference, joined

HEADLINE_WIDTH = 72
"""No headline is longer, so a renderer that has this much room need not shorten one."""
_PHRASES = 3
_REFUSAL = re.compile(
    r"\b(?:invalid|unrecognized|unknown|illegal|unexpected) (?:option|argument)|\bwasn't expect"
    r"|\boption\b.* (?:doesn't allow an|requires an|is ambiguous)|job submission failed",
    re.IGNORECASE,
)


def distinguishing_summaries(behaviours: Sequence[Behaviour], subject: str) -> list[Summary]:
    """Returns a summary for each behaviour, in the order given.

    Different behaviours get different headlines, each one printable line of at most `HEADLINE_WIDTH` characters.
    The detail has the facts about the exit code, the jobs and the nodes that the headline leaves out.
    """
    mention_drains = any(behaviour.drained for behaviour in behaviours)
    row = [_Facts(behaviour, subject, mention_drains) for behaviour in dict.fromkeys(behaviours)]
    chosen = [_phrases(own, [other for other in row if other is not own]) for own in row]
    summaries = {
        own.behaviour: Summary(headline, own.detail_beside(headline))
        for own, headline in zip(row, _headlines(chosen), strict=True)
    }
    return [summaries[behaviour] for behaviour in behaviours]


class _Facts:
    """What can be said of one behaviour. A fact that does not apply to it is empty."""

    def __init__(self, behaviour: Behaviour, subject: str, mention_drains: bool) -> None:
        self.behaviour = behaviour
        self.stdout, self.stderr = Printed("stdout", behaviour.stdout), Printed("stderr", behaviour.stderr)
        self.failure = failure_of(behaviour)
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
            return "" if self.failure.detail.removeprefix("error: ") in headline else self.failure.detail
        facts = (self.jobs, self.nodes, "" if self.ended_well else self.ending)
        return "; ".join(fact for fact in facts if fact and not re.search(rf"{re.escape(fact)}(?!\d)", headline))


def _phrases(own: _Facts, others: Sequence[_Facts]) -> list[Phrase]:
    rivals = [other for other in others if other.verdict == own.verdict]
    phrases = [Phrase(own.verdict)] if own.verdict else []
    phrases += islice(_apart(own, rivals, others), _PHRASES - len(phrases))
    return phrases or [_gist(own, others)]


def _apart(own: _Facts, rivals: Sequence[_Facts], others: Sequence[_Facts]) -> Iterator[Phrase]:
    """Yields each fact that rules out a rival which the facts before it left standing."""

    def tell(fact: Callable[[_Facts], str], absent: str = "") -> Iterator[Phrase]:
        nonlocal rivals
        text = fact(own)
        if differing := [theirs for rival in rivals if (theirs := fact(rival)) != text]:
            rivals = [rival for rival in rivals if fact(rival) == text]
            if text or absent:
                yield Phrase(text or absent, max(first_difference(text, theirs) for theirs in differing))

    yield from tell(lambda each: each.failure.detail.removeprefix("error: ") if each.failure else "")
    if not own.verdict and not own.ended_well:
        phrase = _bad_ending(own, others)
        yield phrase
        rivals = [rival for rival in rivals if _fits(rival, own, phrase)]
    elif not own.verdict:
        # The headlines of the others say that they failed, so it need not be said that this one did not.
        rivals = [rival for rival in rivals if rival.ended_well]
    yield from tell(_unusable_states, "nodes usable")
    if any(_job_states(rival) != _job_states(own) for rival in rivals):
        yield from tell(lambda each: each.jobs, "no job")
    yield from tell(lambda each: each.ending)
    yield from tell(lambda each: each.nodes)
    yield from phrases_apart(own.stdout, [rival.stdout for rival in rivals])
    rivals = [rival for rival in rivals if rival.stdout.text == own.stdout.text]
    yield from phrases_apart(own.stderr, [rival.stderr for rival in rivals])
    rivals = [rival for rival in rivals if rival.stderr.text == own.stderr.text]
    yield from tell(lambda each: each.jobs, "no job")
    yield from tell(lambda each: "; ".join(f"job {describe_job(job)}" for job in each.behaviour.jobs or ()))
    yield from tell(lambda each: describe_cluster(each.behaviour.nodes, each.behaviour.jobs))


def _bad_ending(own: _Facts, others: Sequence[_Facts]) -> Phrase:
    """Says how the script failed, with the first line of its error text."""
    if not own.stderr.lines:
        return Phrase(own.ending)
    line = own.stderr.lines[0]
    prefix = "refused: " if _REFUSAL.search(line[:200]) else f"{own.ending}: "
    return own.stderr.quote_against(line, [other.stderr for other in others], prefix)


def _fits(rival: _Facts, own: _Facts, bad_ending: Phrase) -> bool:
    """Tells whether what `_bad_ending` says of `own` is true of a rival too."""
    same_ending = not rival.ended_well if bad_ending.prefix == "refused: " else rival.ending == own.ending
    return same_ending and (not own.stderr.lines or rival.stderr.lines[:1] == own.stderr.lines[:1])


def _unusable_states(facts: _Facts) -> str:
    return "; ".join(unusable_nodes(facts.behaviour.nodes or (), with_reasons=False))


def _job_states(facts: _Facts) -> set[tuple[str, bool]]:
    return {(job.state, bool(job.restarts)) for job in facts.behaviour.jobs or ()}


def _gist(own: _Facts, others: Sequence[_Facts]) -> Phrase:
    """Says what a script that ended well did, where there is nothing to set it apart from."""
    if own.stdout.lines:
        line = own.stdout.rarest_line([other.stdout for other in others]) or own.stdout.lines[-1]
        return own.stdout.quote(line)
    if own.stderr.lines:
        return own.stderr.quote(own.stderr.lines[0], prefix=f"{own.ending}: ")
    return Phrase(own.jobs or own.ending)


def _headlines(chosen: Sequence[Sequence[Phrase]]) -> list[str]:
    """Fits each list of phrases into a line. Lines that read alike all the same are numbered."""
    lines = [_line(phrases, HEADLINE_WIDTH) for phrases in chosen]
    uses = Counter(lines)
    for place, phrases in enumerate(chosen):
        if uses[lines[place]] > 1:
            numbered = (f"{_line(phrases, HEADLINE_WIDTH - 14)}, variant {number}" for number in count(1))
            lines[place] = next(line for line in numbered if line not in uses and line not in lines)
    return lines


def _line(phrases: Sequence[Phrase], width: int) -> str:
    return " ".join(Phrase(joined(phrases, width)).fitted(width).split())
