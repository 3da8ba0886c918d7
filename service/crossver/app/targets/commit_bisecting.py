"""Finding the commit at which a reproducer's behaviour changes, by building commits and running it on each."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from crossver.app.queries.latest import ResultReader
from crossver.app.queries.results import Result
from crossver.app.queries.show import answer_of_run
from crossver.app.queries.views import Section
from crossver.app.runner import Runner
from crossver.app.runs.request import request_run
from crossver.app.targets.bisecting import REPEAT
from crossver.app.targets.images import Offer
from crossver.app.targets.one_check import (
    NOT_REACHED,
    narrowed_to,
    only_check,
    require_checks,
    require_known,
    why_flaky,
)
from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError, InputError, StoppedError, UnknownNameError, did_you_mean
from crossver.domain.outcomes.cells import Cell
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import rules_digest
from crossver.domain.plans import Request
from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.targets.commit_search import Commit, Finding, History, Range, search
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import Source
from crossver.domain.targets.versions import ANY
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import quoted, shortened
from crossver.store import blobs
from crossver.store.database import Database
from crossver.store.reads import records

_REPEAT_IN_AN_ANSWER = 8
"""A cell that does one of two things by chance repeats itself once in 2 times, but 7 times only once in 128."""


@dataclass(frozen=True, slots=True)
class CommitQuestion:
    """One row of a reproducer, on one implementation that a git source builds."""

    reproducer: Reproducer
    params: Params
    implementation: str
    source: Source
    other_sources: Sequence[Source]
    """A mixed cluster takes its other versions from these."""
    check: str | None = None
    """The search follows only this check. The outcomes do not depend on it, so another search can use them."""

    @property
    def key(self) -> Digest:
        """Hashes what the outcomes depend on, except for the images."""
        reproducer = self.reproducer
        script = reproducer.id, reproducer.script.revision, rules_digest(reproducer.masks, reproducer.unordered)
        others = [source.digest for source in self.other_sources if reproducer.script.slurm.versions]
        return digest_of(canonical([*script, self.params, self.implementation, self.source_at("").digest, others]))

    def source_at(self, commit: str) -> Source:
        subjects = tuple(subject for subject in self.source.subjects if subject.name == self.implementation)
        return replace(self.source, ref=commit, series={self.implementation: ANY}, subjects=subjects)

    def request(self, repeat: int = 1) -> Request:
        on = parse_selector(f"{self.implementation}+{self.source.name}")
        params = {name: (value,) for name, value in self.params.items()}
        sources = self.source, *self.other_sources
        return Request([self.reproducer], [on], params, kept=False, repeat=repeat).among(sources)

    def check_roles(self, offer: Offer) -> None:
        request = self.request()
        asked = request.role_selectors(request.chosen(offer.targets, offer.unbuilt))
        for selector, target in offer.resolve(asked).items():
            if target.source == self.source.name:
                raise InputError(
                    f'{quoted(selector)} in "versions" would mean the commit under test, and move with the search; '
                    'add another source to it, as in "slurm@24.11+trixie"'
                )


@dataclass(frozen=True, slots=True)
class CommitBisection:
    question: CommitQuestion
    ends: Range
    finding: Finding
    section: Section
    """This holds the outcomes of the finding's two sides, or else of the ends that have any."""
    results: Mapping[Commit, Result]
    skipped: Mapping[Commit, str]
    tried: int
    builds: int
    """This counts failed builds too, but not the images that were there when the command started."""


def question_of(request: Request, sources: Sequence[Source], name: str, check: str | None = None) -> CommitQuestion:
    """Refuses a request that does not come down to one cell for each commit."""
    request.check()
    [reproducer], source = request.reproducers, _git_source(sources, name)
    require_checks(reproducer, check)
    params, *more = request.rows_of(reproducer)
    if more:
        varying = next(key for key in params if any(row[key] != params[key] for row in more))
        raise InputError(
            f"{reproducer.id} has {len(more) + 1:,} rows, and each may change at another commit; "
            f"choose one, as with --param {quoted(f'{varying}={params[varying]}')}"
        )
    if narrow := next((each for each in request.on if each.low or each.high or each.latest), None):
        raise InputError(f"--range chooses the versions, so {quoted(narrow.text)} cannot; write --on {narrow.name}")
    match [target.implementation for target in request.targets_of(reproducer, source.expected, source.expected)]:
        case [implementation]:
            others = [each for each in sources if each.name != name]
            return CommitQuestion(reproducer, params, implementation, source, others, check)
        case []:
            holds, asked = ", ".join(map(str, source.expected)), ", ".join(map(str, request.selectors))
            raise InputError(f"{name} holds {holds}, but {reproducer.id} is to run on {asked}; choose another source")
        case several:
            raise InputError(f"{name} holds {' and '.join(several)}; choose the one that it compiles, with --on")


def _git_source(sources: Sequence[Source], name: str) -> Source:
    from_git = {source.name: source for source in sources if source.git}
    if name in from_git:
        return from_git[name]
    advice = f"; name {' or '.join(from_git)}" if from_git else '; add one with "crossver targets add NAME --git REPO"'
    if any(source.name == name for source in sources):
        raise InputError(f"{name} has no commits, since it is not a git source{advice}")
    raise UnknownNameError(f"there is no git source {quoted(name)}{did_you_mean(name[:100], from_git) or advice}")


class FailedBuilds:
    """The commits of one source that did not build when last tried, as empty files. They only save time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)

    def commits(self) -> set[str]:
        return {path.name for path in self._folder.iterdir()}

    def note(self, commit: str, *, failed: bool) -> None:
        with suppress(OSError):
            (self._folder / commit).touch() if failed else (self._folder / commit).unlink()


@dataclass
class Trials:
    """Builds and measures commits. The store is the search's own, and may hold outcomes from before an interruption."""

    question: CommitQuestion
    store: Database
    runner: Runner
    failed_builds: FailedBuilds
    build: Callable[[Request, Sequence[Source]], Offer]
    complete: Callable[[str], None]
    """Measures the cells of a run."""
    say: Callable[[str], None]
    stop: threading.Event
    _outcomes: dict[Commit, list[records.Record]] = field(default_factory=dict)
    _skipped: dict[Commit, str] = field(default_factory=dict)
    _builds: int = 0

    def bisect(self, history: History, ends: Range) -> CommitBisection:
        failed_before = self.failed_builds.commits()
        while True:
            finding = search(history, ends, self._behaviour_of, failed_before)
            # A commit that turns out to be flaky is skipped from then on, so this loop ends.
            if not finding.sides or all(map(self._is_steady, dict.fromkeys([*finding.sides, ends.old, ends.new]))):
                break
        require_known(self.question.check, (seen for commit in self._outcomes for seen in self._whole(commit)))
        shown = [commit for commit in finding.sides or (ends.old, ends.new) if self._outcomes.get(commit)]
        section, results = self._read(shown)
        tried = len({*self._outcomes, *self._skipped})
        return CommitBisection(self.question, ends, finding, section, results, self._skipped, tried, self._builds)

    def _behaviour_of(self, commit: Commit, steps_left: int) -> Digest | None:
        if commit not in self._outcomes and commit not in self._skipped:
            left = f"about {counted(steps_left, 'step')} after this" if steps_left else "probably the last step"
            self.say(f"trying {commit.short} {shortened(commit.subject, 60)} ({left})")
            self._measure(commit, REPEAT)
        return None if commit in self._skipped else self._followed(commit)[0].digest

    def _whole(self, commit: Commit) -> list[Behaviour]:
        with self.store.read() as tx:
            digests = filter(None, (each.event.behaviour for each in self._outcomes[commit]))
            return list(blobs.get_all(tx, digests, Behaviour).values())

    def _followed(self, commit: Commit) -> list[Behaviour]:
        """Returns the commit's different behaviours, as far as the search looks at them."""
        return list(set(filter(None, (only_check(seen, self.question.check) for seen in self._whole(commit)))))

    def _is_steady(self, commit: Commit) -> bool:
        if len(self._outcomes[commit]) < _REPEAT_IN_AN_ANSWER:
            self.say(f"checking that {commit.short} does the same {_REPEAT_IN_AN_ANSWER} times")
            self._measure(commit, _REPEAT_IN_AN_ANSWER)
        return commit not in self._skipped

    def _measure(self, commit: Commit, times: int) -> None:
        try:
            reason = self._why_unsteady(commit, times)
        except BuildError as error:
            reason = str(error)
        if reason:
            self._skipped[commit] = reason
            self.say("  skipped: " + reason.partition("\n")[0])

    def _why_unsteady(self, commit: Commit, times: int) -> str | None:
        """Measures the commit until it has this many outcomes. Returns None if they are all alike."""
        question, source = self.question, self.question.source_at(commit.id)
        offer = self._built(source)
        [target] = offer.images[source.name].targets
        image = self.runner.image_for(source, target, question.reproducer, self.stop)

        def recorded() -> list[records.Record]:
            with self.store.read() as tx:
                past = records.of_cell(tx, Cell(question.reproducer.id, question.params, target).key, 1000)
            return [each for each in reversed(past) if each.event.behaviour and each.event.image == image.digest]

        if (missing := times - len(recorded())) > 0:
            self.complete(run := request_run(self.store, question.request(missing), offer))
            if len(recorded()) < times:
                answer = answer_of_run(self.store, run)
                causes = (result.erred or result.record for result in answer.results)
                gaps = (f"{gap.selector}: {gap.reason}" for gap in answer.gaps)
                return next(gaps, None) or f"error: {next(causes).event.cause or 'a repeat gave no outcome'}"
        self._outcomes[commit] = recorded()
        if not (seen := self._followed(commit)):
            return NOT_REACHED
        return why_flaky(seen, question.check) if seen[1:] else None

    def _built(self, source: Source) -> Offer:
        self._builds += not self.runner.find(source)
        offer = self.build(self.question.request(), [source, *self.question.other_sources])
        if self.stop.is_set():
            raise StoppedError("the signal may be why the build ended")
        self.failed_builds.note(source.ref, failed=source.name in offer.failures)
        if source.name in offer.failures:
            raise BuildError(offer.failures[source.name])
        self.question.check_roles(offer)
        return offer

    def _read(self, commits: Sequence[Commit]) -> tuple[Section, dict[Commit, Result]]:
        found = [record for commit in commits for record in self._outcomes[commit]]
        with self.store.read() as tx:
            [section] = ResultReader(tx, None).sections([self.question.reproducer], found)
        check = self.question.check
        by_target = {t: narrowed_to(each, check) or each for row in section.rows for t, each in row.results.items()}
        section = replace(section, rows=[replace(row, results=by_target) for row in section.rows])
        return section, {commit: by_target[self._outcomes[commit][0].event.cell.target] for commit in commits}
