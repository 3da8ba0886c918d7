"""Options that several commands take."""

from collections.abc import Iterable
from datetime import UTC, datetime

import click

from crossver.app.runs.fail_on import FailOn
from crossver.domain.plans import MAX_CELL_REPEATS, read_params
from crossver.domain.targets.selectors import Selector
from crossver.domain.targets.typed_selectors import read_selector, read_selectors
from crossver.domain.text.times import parse_time
from crossver.wiring import Wiring


def known_selector(wiring: Wiring, text: str) -> Selector:
    selector = read_selector(text)
    wiring.backend.check_subject(selector.name)
    return selector


def known_selectors(wiring: Wiring, texts: Iterable[str]) -> list[Selector]:
    found = [selector for text in texts for selector in read_selectors(text)]
    for name in dict.fromkeys(selector.name for selector in found):
        wiring.backend.check_subject(name)
    return found


def selectors(context: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> list[Selector]:
    return known_selectors(context.obj, texts)


def _end_time(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    return None if text is None else parse_time(text, datetime.now(UTC), end=True)


def _start_time(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    return None if text is None else parse_time(text, datetime.now(UTC))


def _params(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    return read_params(pairs)


on = click.option(
    "--on",
    multiple=True,
    metavar="SEL",
    callback=selectors,
    help="Only these targets, as in slurm@24.11, gnu@9.1..9.7 or uutils. Repeat it, or use commas, for more.",
)
as_of = click.option(
    "--as-of",
    metavar="WHEN",
    callback=_end_time,
    help="Answer from what was known at this time: 2026-03, '2026-03-01 12:00 UTC', yesterday or '7 days'.",
)
since = click.option(
    "--since",
    metavar="WHEN",
    callback=_start_time,
    help="Start at this time, as in 2026-03-01, today or 12h.  [default: the last 30 days]",
)
param = click.option(
    "--param", "params", multiple=True, metavar="K=V", callback=_params, help="Only rows with this value."
)
tag = click.option("--tag", default="", metavar="TAG", help="Only reproducers with this tag.")
repeat = click.option(
    "--repeat", type=click.IntRange(1, MAX_CELL_REPEATS), default=1, metavar="N", help="Measure each cell N times."
)
fail_on = click.option(
    "--fail-on",
    type=click.Choice([condition.value for condition in FailOn]),
    multiple=True,
    help="Exit 1 if a node drains, if versions differ, if a cell has changed, or if a check fails.",
)
fit = click.option(
    "--no-fit", "fit", flag_value=False, default=True, help="Use the plain Slurm cluster, not one fitted to the script."
)
detach = click.option("--detach", is_flag=True, help="Print the run's id, and leave it to the workers.")
_FORMATS = ("text", "json", "markdown")
format = click.option("--format", type=click.Choice(_FORMATS), default="text", show_default=True)
run_format = click.option("--format", type=click.Choice([*_FORMATS, "junit"]), default="text", show_default=True)
full = click.option("--full", is_flag=True, help="Print all of each output, not its first lines.")
JOBS_HELP = "Measure N cells at once.  [default: 3 for each core, at most 24]"
jobs = click.option("--jobs", "-j", type=click.IntRange(1, 256), metavar="N", help=JOBS_HELP)
host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
port = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8765,
    show_default=True,
    help="The port to listen on; 0 picks a free one.",
)
