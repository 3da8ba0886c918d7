"""`show`."""

from datetime import datetime
from functools import partial

import click

from crossver.app.queries import questions
from crossver.app.queries.patterns import Stream
from crossver.app.queries.show import id_of
from crossver.cli import options
from crossver.cli.options import known_selector
from crossver.cli.output import print_answer
from crossver.domain.targets.selectors import Selector
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.command()
@click.argument("name", required=False)
@options.on
@options.param
@click.option("--against", metavar="SEL", help="Show how each behaviour differs from this version's, word by word.")
@click.option("--match", metavar="REGEX", help="Show the versions whose output this matches, and those it misses.")
@click.option("--stream", type=click.Choice([each.value for each in Stream]), help="Apply --match only to this stream.")
@click.option("--raw", is_flag=True, help="Show the evidence: raw output, masks, logs, provenance and history.")
@options.as_of
@options.format
@options.full
@click.pass_obj
def show(
    wiring: Wiring,
    name: str | None,
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    against: str | None,
    match: str | None,
    stream: str | None,
    raw: bool,
    as_of: datetime | None,
    format: str,
    full: bool,
) -> ExitCode:
    """Show what is on record, without running anything.

    NAME is a reproducer's id, its stem, or its file. With only --on, it shows all that those versions do.
    Exits 3 if something asked for is not measured.
    """
    views = (against is not None) + (match is not None) + raw
    if views > 1 or (stream and match is None):
        raise click.UsageError("give only one of --against, --match and --raw, and --stream only with --match")
    answer = partial(print_answer, wiring, format=format, full=full)
    if name is None:
        if not on or views or params:
            raise click.UsageError('give a reproducer\'s NAME, or only --on; "crossver list" shows the reproducers')
        return answer(questions.ShowTargets(on=on, as_of=as_of))
    id = id_of(name, wiring.backend.check_subject)
    if against is not None:
        base = known_selector(wiring, against)
        return answer(questions.Compare(name=id, on=on, param=params, as_of=as_of, against=base))
    if match is not None:
        where = Stream(stream) if stream else None
        return answer(questions.Match(name=id, on=on, param=params, as_of=as_of, pattern=match, stream=where))
    return answer((questions.ShowRaw if raw else questions.Show)(name=id, on=on, param=params, as_of=as_of))
