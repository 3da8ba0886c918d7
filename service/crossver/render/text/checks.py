"""Lays out a row's checks against its versions, and what the suite said of those that fail."""

from collections.abc import Iterator, Sequence

from crossver.app.queries.check_tables import CheckLine, CheckTable
from crossver.domain.checks.comparing import CheckChange
from crossver.domain.checks.model import FAILING, CheckResult
from crossver.domain.text.plurals import counted
from crossver.render.text.blocks import Abridged, BlankLine, Block, ItemOutput, Line, Styled, Table

_LINES, _EXPLAINED, _MESSAGES, _CHANGES = 30, 5, 2, 10


def check_blocks(table: CheckTable | None) -> Iterator[Block]:
    if table:
        yield BlankLine()
        yield Abridged(list(_blocks(table, False)), lambda: _blocks(table, True))


def changed_check_lines(changes: Sequence[CheckChange], indent: int) -> Iterator[Block]:
    """Lists the checks that differ between two behaviours."""

    def lines(shown: Sequence[CheckChange]) -> Iterator[Block]:
        for each in shown:
            after = Styled(each.after, "red" if each.breaks else None)
            yield Line([Styled(each.name, code=True), f": {each.before} → ", after], indent)
        if more := len(changes) - len(shown):
            yield Line([f"… and {counted(more, 'more check')}; --format json lists them"], indent)

    if changes:
        yield Abridged(list(lines(changes[:_CHANGES])), lambda: lines(changes))


def _blocks(table: CheckTable, full: bool) -> Iterator[Block]:
    lines = table.lines if full else table.lines[:_LINES]
    if lines:
        # The names come last, so that a long one neither is cut nor pushes the results out of sight.
        columns = table.columns
        rows = [[*(_cell(line.cells[place]) for place in columns), Styled(line.name, code=True)] for line in lines]
        yield Table([*columns.values(), "check"], rows)
    if left_out := table.lines[len(lines) :]:
        yield Line([f"… {table.left_out(len(lines))}"])
    if table.rest:
        yield Line([table.rest])
    explained = [line for line in table.lines if full or line.fails]
    for line in explained if full else explained[:_EXPLAINED]:
        yield from _messages(table, line, full)
    if not full and (left_out or explained[_EXPLAINED:]):
        yield BlankLine()
        yield Line([Styled("--full", code=True), " shows every such check, and every message, in a terminal."])


def _messages(table: CheckTable, line: CheckLine, full: bool) -> Iterator[Block]:
    messages = table.messages_of(line.name)
    unlike = {message.text.partition("\n")[0]: message for message in messages}
    for message in messages if full else list(unlike.values())[:_MESSAGES]:
        yield BlankLine()
        yield Line([Styled(line.name, bold=True, code=True), " on ", Styled(message.targets, "cyan")], 1)
        yield ItemOutput("message", message.text)


def _cell(words: Sequence[str]) -> Styled:
    if words[1:]:
        return Styled(f"flaky: {'/'.join(words)}", "yellow")
    if words[0] in FAILING:
        return Styled(words[0], "red", bold=True)
    return Styled(words[0], None if words[0] == CheckResult.PASS else "yellow")
