"""Each check of a row against its versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from crossver.app.queries.results import Result
from crossver.domain.checks.model import FAILING, MISSING, CheckResult, results_of
from crossver.domain.targets.model import Target
from crossver.domain.targets.spans import listed
from crossver.domain.text.plurals import counted

NOT_RUN = "not run"
_MOST_COLUMNS = 6
_ORDER = (*CheckResult, MISSING, NOT_RUN)


@dataclass(frozen=True, slots=True)
class CheckLine:
    name: str
    cells: tuple[tuple[str, ...], ...]
    """Each column has the results that the check had there. A flaky check has several."""

    @property
    def fails(self) -> bool:
        return any(word in FAILING for cell in self.cells for word in cell)

    @property
    def differs(self) -> bool:
        return len({word for cell in self.cells for word in cell} - {NOT_RUN}) > 1

    @property
    def flaky(self) -> bool:
        return any(cell[1:] for cell in self.cells)


@dataclass(frozen=True, slots=True)
class Message:
    targets: str
    text: str


@dataclass(frozen=True, slots=True)
class CheckTable:
    results: Sequence[Result]
    """There is one for each column."""
    lines: Sequence[CheckLine]
    """These are the checks that do not pass everywhere. Those that fail come first, and then those that differ."""
    passing: Sequence[str]
    unanswered: bool
    """This is true if the row has targets without a column, because their results are stale or errors."""

    @property
    def columns(self) -> Mapping[int, str]:
        """Names the columns of a narrow table by their places. Among many, neighbours that are alike share one."""
        targets, known = [result.target for result in self.results], self.results[0].known

        def key(place: int) -> object:
            if not targets[_MOST_COLUMNS:]:
                return place
            return targets[place].implementation, [line.cells[place] for line in self.lines]

        runs = (list(places) for _, places in groupby(range(len(targets)), key))
        return {run[0]: listed([targets[place] for place in run], known, most=3) for run in runs}

    @property
    def rest(self) -> str:
        """Counts the checks that have no line."""
        if not self.passing:
            return ""
        count = counted(len(self.passing), "other check" if self.lines else "check")
        everywhere = not self.unanswered and all(each.behaviour and each.behaviour.checks for each in self.results)
        where = " on every target" * bool(self.results[1:]) if everywhere else " wherever the suite ran"
        return f"{count} {'pass' if self.passing[1:] else 'passes'}{where}"

    def left_out(self, shown: int) -> str:
        """Counts the lines that follow the first few."""
        rest = self.lines[shown:]
        failing, differing = sum(line.fails for line in rest), sum(line.differs for line in rest)
        return f"{counted(len(rest), 'more check')}: {failing:,} failing, {differing:,} differing"

    def messages_of(self, name: str) -> list[Message]:
        """Returns what the latest outcomes said of a check. Targets that said the same share an item."""
        said: dict[str, list[Target]] = {}
        for result in self.results:
            if text := result.check_messages.get(name):
                said.setdefault(text, []).append(result.target)
        return [Message(listed(targets, self.results[0].known), text) for text, targets in said.items()]


def check_table_of(results: Sequence[Result], *, unanswered: bool = False) -> CheckTable | None:
    """Returns None if none of the results has a check."""
    columns = [[results_of(seen.checks) for seen in result.all_seen if seen.checks is not None] for result in results]
    suites = [seen for column in columns for seen in column]
    if not (names := set[str]().union(*suites)):
        return None
    passing = names.intersection(*([name for name in seen if seen[name] == CheckResult.PASS] for seen in suites))
    lines = [
        CheckLine(name, tuple(_cell(frozenset(seen.get(name, MISSING) for seen in column)) for column in columns))
        for name in names - passing
    ]
    lines.sort(key=lambda line: (not line.fails, not line.differs, line.flaky, line.name))
    return CheckTable(results, lines, sorted(passing), unanswered)


@cache
def _cell(words: frozenset[str]) -> tuple[str, ...]:
    return tuple(sorted(words, key=_ORDER.index)) or (NOT_RUN,)
