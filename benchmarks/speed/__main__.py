"""Times crossver beside bare bubblewrap and ReFrame, and prints the table of docs/performance.md."""

import argparse
import re
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from benchmarks.speed import cells, contenders
from benchmarks.speed.contenders import Took

_SHOWS_A_TURN = 10
_A_QUARTER = ("slurm+trixie", "coreutils+trixie", "gnu+forky")
"""These select a quarter of each subject's default targets, so the subjects keep their shares of a nightly run."""


@dataclass(frozen=True, slots=True)
class Row:
    work: str
    measured: str
    goal: str
    met: bool


def in_turns(turns: int, **runs: Callable[[], Took]) -> dict[str, list[Took]]:
    """Times the runs in turn, so that a busy spell on the machine slows them all alike."""
    took: dict[str, list[Took]] = {name: [] for name in runs}
    for _ in range(turns):
        for name, run in runs.items():
            took[name].append(run())
            print(f"  {name}: {took[name][-1].seconds:.2f} s", file=sys.stderr)
    return took


def medians(took: dict[str, list[Took]]) -> list[float]:
    return [statistics.median(each.seconds for each in times) for times in took.values()]


def few(turns: int) -> Iterator[Row]:
    roots = cells.roots()
    ours, reframe, bare = medians(
        in_turns(
            turns,
            crossver=partial(contenders.threads, 120),
            reframe=partial(contenders.reframe, 120, roots),
            bare=partial(contenders.bare, 120, roots),
        )
    )
    measured = f"{ours:.2f} s: {reframe / ours:.1f}× faster than ReFrame's {reframe:.1f} s (bare: {bare:.2f} s)"
    yield Row("120 coreutils cells, the whole command", measured, "at least 15×", reframe >= 15 * ours)


def many(turns: int) -> Iterator[Row]:
    runs = {
        "crossver": partial(contenders.threads, 1200),
        "bare": partial(contenders.bare, 1200, cells.roots()),
        "celery": partial(contenders.celery, 1200),
    }
    ours, bare, celery = medians(in_turns(turns, **runs))
    measured = f"{ours:.1f} s: {ours / bare:.2f}× the bare sandbox's {bare:.1f} s"
    yield Row("1,200 cells", measured, "at most 1.5×", ours <= 1.5 * bare)
    measured = f"{celery:.1f} s: {celery / ours:.2f}× the thread pool"
    yield Row("1,200 cells through Celery and PostgreSQL", measured, "at most 2×", celery <= 2 * ours)


def most(turns: int) -> Iterator[Row]:
    tenth = partial(contenders.threads, 1200)
    before, (whole,), after = in_turns(1, before=tenth, whole=partial(contenders.threads, 12_000), after=tenth).values()
    ratio = whole.seconds / statistics.mean(each.seconds for each in before + after)
    measured = f"{whole.seconds:.0f} s: {ratio:.1f}× the time of 1,200, in {whole.megabytes:.0f} MB"
    yield Row("12,000 cells", measured, "at most 11×, under 300 MB", ratio <= 11 and whole.megabytes < 300)


def slurm(turns: int) -> Iterator[Row]:
    """Its exit code says that every cell met its expectations."""
    with contenders.home() as crossver:
        crossver("targets", "build", "slurm")
        (seconds,) = medians(in_turns(turns, slurm=partial(contenders.command, crossver, "run", "spank-missing-image")))
        count = len(crossver.json("show", "spank-missing-image")["cells"])
    yield Row(f"the {count} cells of `spank-missing-image`", f"{seconds:.1f} s", "under 45 s", seconds < 45)


def vm(turns: int) -> Iterator[Row]:
    job = contenders.healthy_job
    job("vm")
    took = in_turns(turns, bwrap=partial(job, "bwrap"), first=partial(job, "vm", first=True), later=partial(job, "vm"))
    recorded = [[float(re.findall(r"took: ([\d.]+) s", each.printed)[0]) for each in runs] for runs in took.values()]
    for what, (bwrap, *emulated) in (("command", medians(took)), ("cell alone", map(statistics.median, recorded))):
        for when, seconds in zip(("booting its cluster", "from a saved boot"), emulated, strict=True):
            measured = f"{seconds:.1f} s: {seconds / bwrap:.1f}× bubblewrap's {bwrap:.2f} s"
            yield Row(f"`healthy-job` emulated, the {what}, {when}", measured, "at most 12×", seconds <= 12 * bwrap)


def show(turns: int) -> Iterator[Row]:
    with contenders.home() as crossver:
        crossver("run", "ls-garbage")
        runs = {
            "show": partial(contenders.command, crossver, "show", "ls-garbage"),
            "import": partial(contenders.timed, [sys.executable, "-c", "import sqlalchemy, click"], crossver.folder),
        }
        ours, floor = medians(in_turns(turns * _SHOWS_A_TURN, **runs))
    measured = f"{ours * 1000:.0f} ms: {ours / floor:.2f}× the {floor * 1000:.0f} ms of importing SQLAlchemy and click"
    yield Row("`crossver show`", measured, "at most 1.5×", ours <= 1.5 * floor)


def night(turns: int) -> Iterator[Row]:
    """Measures how much the SQLite file grows when the catalogue is run again. Closing it merges its WAL in."""
    with contenders.home() as crossver:
        store, sizes = crossver.folder / "home" / "store.db", []
        for _ in range(2):
            on = (f"--on={each}" for each in _A_QUARTER)
            count = len(crossver.json("run", "catalogue", "--skip-tag=vm", *on)["cells"])
            sizes.append(store.stat().st_size)
        if crossver.json("changes")["changes"]:
            sys.exit("something changed between the two nights")
    each = (sizes[1] - sizes[0]) / count
    measured = f"{each:,.0f} bytes for each of {count:,} cells"
    yield Row("a night in which nothing changed", measured, "under 2 KB", each < 2000)


PARTS = {part.__name__: part for part in (few, many, most, slurm, vm, show, night)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__, epilog="Exits 1 if a goal is missed.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--turns", type=int, default=3, help="a figure is the median of so many: %(default)s")
    arguments = parser.parse_args()
    if arguments.turns < 1 or set(arguments.parts) - set(PARTS):
        parser.error(f"it takes at least one turn, and the parts are {', '.join(PARTS)}")
    rows = [row for name in arguments.parts or PARTS for row in PARTS[name](arguments.turns)]
    print(f"| work, on {contenders.CORES} cores | measured | goal | |\n|---|---|---|---|")
    for row in rows:
        print(f"| {row.work} | {row.measured} | {row.goal} | {'met' if row.met else '**missed**'} |")
    return 0 if all(row.met for row in rows) else 1


sys.exit(main())
