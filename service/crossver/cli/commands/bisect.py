"""`bisect`."""

from collections.abc import Sequence
from functools import partial

import click

from crossver.app.reproducers.recalling import load_or_recall
from crossver.app.targets import bisecting
from crossver.app.targets.commit_bisecting import CommitQuestion, FailedBuilds, Trials, question_of
from crossver.app.targets.images import Offer, build_for
from crossver.cli import options, progress
from crossver.cli.output import print_rendered
from crossver.cli.signals import stop_on_signals
from crossver.config import retired_names
from crossver.domain.errors import BuildError, InputError, StoppedError
from crossver.domain.events import Trigger
from crossver.domain.plans import Request
from crossver.domain.targets.commit_search import Conclusion, read_range
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.sources import Source
from crossver.domain.text.quoting import printable, quoted
from crossver.render.exit_codes import ExitCode
from crossver.render.formats import laid_out
from crossver.render.reports import commit_bisect
from crossver.render.reports.bisect import document, layout
from crossver.wiring import Wiring


@click.command()
@click.argument("name", metavar="PATH|NAME")
@options.on
@options.param
@click.option("--all", "every", is_flag=True, help="Try every version, not only those that the search needs.")
@click.option("--source", metavar="SOURCE", help="Search the commits of this git source, not the releases.")
@click.option("--range", "commits", metavar="OLD..NEW", help="The commits to search, as in v1.0..main.")
@click.option("--check", metavar="NAME", help="Follow only this check of a script that reports checks.")
@options.fit
@options.jobs
@options.format
@click.pass_obj
def bisect(
    wiring: Wiring,
    name: str,
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    every: bool,
    source: str | None,
    commits: str | None,
    check: str | None,
    fit: bool,
    jobs: int | None,
    format: str,
) -> ExitCode:
    """Find the version or commit at which a behaviour changes.

    Searches all that "crossver targets available" lists, and builds only what it needs.
    Exits 3 if a version had to be stepped over.

    With --source and --range, it builds commits of a git source instead, and resumes if it was interrupted.
    Exits 3 if skipped commits hide the answer.
    """
    if (source is None) != (commits is None):
        raise InputError("a search of commits needs both --source SOURCE and --range OLD..NEW; add the other")
    if every and source is not None:
        raise InputError("--all tries every release, and does not apply to commits; leave it out")
    named = load_or_recall(lambda: wiring.store, name, subject_among(on), wiring.backend.check_subject, fit=fit)
    if len(named.reproducers) > 1:
        raise InputError(f"{quoted(name)} holds {len(named.reproducers)} reproducers; bisect one at a time")
    request = Request(named.reproducers, on, params, named.kept, bisecting.REPEAT)
    backend = wiring.backend.on_this_machine()
    if source is not None and commits is not None:
        return _bisect_commits(wiring, question_of(request, wiring.sources, source, check), commits, jobs, format)

    def measure(request: Request, sources: Sequence[Source]) -> str:
        return backend.measure(request, jobs, sources, Trigger.BISECT)

    found = bisecting.bisect(
        wiring.store,
        request,
        wiring.sources,
        backend.offer,
        wiring.labels_of,
        measure,
        every=every,
        retired=retired_names(wiring.settings),
        check=check,
    )
    print_rendered(laid_out(document, layout).printed(found, format))
    return ExitCode.NOT_MEASURED if found.incomplete else ExitCode.DONE


def _bisect_commits(wiring: Wiring, question: CommitQuestion, commits: str, jobs: int | None, format: str) -> ExitCode:
    folder = wiring.settings.state / "bisect"
    with stop_on_signals() as stop:
        try:
            history = wiring.history_of(question.source, stop)
            ends = read_range(history, commits, question.source.ref)
        except BuildError as error:
            raise InputError(str(error)) from None
        with wiring.with_own_store(folder / f"trials-{question.key[:16]}") as own:
            own.runner.check()

            def build(request: Request, sources: Sequence[Source]) -> Offer:
                with progress.building() as report:
                    return build_for(request.all_targets, own.runner, sources, report, stop)

            def say(line: str) -> None:
                click.echo(printable(line), err=True)

            failed = FailedBuilds(folder / f"failed-builds-{question.source_at('').digest[:16]}")
            complete = partial(own.backend.complete, concurrency=jobs, stop=stop)
            trials = Trials(question, own.store, own.runner, failed, build, complete, say, stop)
            try:
                found = trials.bisect(history, ends)
            except StoppedError:
                raise StoppedError("stopped; the same command resumes the search") from None
            print_rendered(laid_out(commit_bisect.document, commit_bisect.layout).printed(found, format))
    unanswered = found.finding.conclusion in (Conclusion.HIDDEN, Conclusion.NOT_MEASURED)
    return ExitCode.NOT_MEASURED if unanswered else ExitCode.DONE
