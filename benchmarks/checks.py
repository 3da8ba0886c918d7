"""Measures how time and memory grow with the number of checks in a cell, from its report to each kind of answer."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks.speed.contenders import scratch
from crossver.app.queries import questions
from crossver.app.reproducers.accepting import amended
from crossver.app.runs.reports import report_of
from crossver.domain import caches
from crossver.domain.outcomes.model import Outcome
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Observation
from crossver.domain.reproducers.acceptance import Measured, amend
from crossver.domain.targets.selectors import parse_selector
from crossver.render.formats import FORMATS
from crossver.store import blobs
from crossver.store.events.log import appending
from crossver.web.app import create_app
from tests.support import samples, suites
from tests.support.stores import new_store

_SIZES = (500, 5000)
_TARGETS = ("gnu@9.1", "gnu@9.4", "gnu@9.5", "gnu@9.7")
_MOST_GROWTH = 15
"""Ten times the checks may cost this much more. It leaves room for sorting and for noise."""


def observation(size: int, form: str, shift: int) -> Observation:
    """One check in twenty fails, and `shift` says which."""
    cases = [(f"test_of_number_{number}", number % 20 == shift) for number in range(size)]
    if form == "tap":
        lines = (f"not ok - {name}\n# {name} went wrong" if fails else f"ok - {name}" for name, fails in cases)
        return suites.observed(f"1..{size}\n" + "\n".join(lines))
    xml = (f'<testcase name="{name}">{f"<failure>{name}</failure>" * fails}</testcase>' for name, fails in cases)
    return suites.observed({"report.xml": f"<testsuite>{''.join(xml)}</testsuite>"})


def steps(size: int, folder: Path) -> dict[str, Callable[[], object]]:
    store, reproducer = new_store(folder / f"{size}.db"), replace(suites.reproducer(), title="")

    def night(first: int) -> str:
        run = samples.request(store, *_TARGETS, of=reproducer)
        while ticket := samples.claim(store, run):
            seen = observation(size, "junit", first + _TARGETS.index(str(ticket.cell.target)))
            with appending(store) as log:
                blobs.put(log.tx, raw := blobs.Blob(seen))
            samples.record(store, ticket, normalise(seen).behaviour, observation=raw.digest)
        return run

    night(0)
    run, reports = night(4), {form: observation(size, form, 0) for form in ("tap", "junit")}
    client = create_app(store).test_client()
    diff = questions.Diff(from_=parse_selector(_TARGETS[0]), to=parse_selector(_TARGETS[1]))
    cells = [Measured({}, each.target, Outcome(each.behaviour)) for each in report_of(store, run).answer.results]
    return {
        **{f"parse {form}": lambda form=form: normalise(reports[form]).behaviour.digest for form in reports},
        **{
            f"answer as {form}": lambda form=form: FORMATS[questions.RunAnswer].printed(report_of(store, run), form)
            for form in ("text", "markdown", "json", "junit")
        },
        "page": lambda: client.get(f"/runs/{run}").text.index("test_of_number"),
        "diff": lambda: FORMATS[questions.Diff].printed(diff.answer(store), "text"),
        "accept": lambda: amended(reproducer.text.encode(), reproducer, amend(reproducer, cells), cells),
        "record a run": lambda: night(4),
    }


def cost(step: Callable[[], object]) -> tuple[float, int]:
    """Returns the least processor time of three tries, and the peak of memory. Every try starts with empty caches."""
    times = []
    for _ in range(3):
        caches.clear_once_for([object()])
        started = time.process_time()
        step()
        times.append(time.process_time() - started)
    caches.clear_once_for([object()])
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def main() -> int:
    with scratch() as folder:
        small, large = ({name: cost(step) for name, step in steps(size, folder).items()} for size in _SIZES)
    print(f"{_SIZES[1]:,} checks on {len(_TARGETS)} targets, and how much more that takes than {_SIZES[0]} do")
    growths = []
    for name, (seconds, peak) in large.items():
        growths += (growth := (seconds / small[name][0], peak / small[name][1]))
        print(f"  {name:20}{seconds:6.2f} s  × {growth[0]:4.1f}   {peak / 2**20:5.1f} MiB  × {growth[1]:4.1f}")
    return max(growths) > _MOST_GROWTH


if __name__ == "__main__":
    sys.exit(int(main()))
