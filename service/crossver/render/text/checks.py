"""Lays out a row's checks against its versions, and what the suite said of those that fail."""

from collections.abc import Iterator, Sequence

from crossver.app.queries.check_tables import CheckTable, Message
from crossver.domain.checks.comparing import CheckChange
from crossver.domain.checks.model import FAILING, CheckResult
from crossver.render.text.blocks import Abridged, BlankLine, Block, ItemOutput, Line, Styled, Table, more_line

_LINES, _MESSAGES, _CHANGES = 30, 6, 10


def check_blocks(table: CheckTable | None) -> Iterator[Block]:
    # Where the only target passes everything, its headline has said so already.
    if table and (table.lines or table.results[1:]):
        yield BlankLine()
        yield Abridged(list(_blocks(table, False)), lambda: _blocks(table, True))


def changed_check_lines(changes: Sequence[CheckChange], indent: int) -> Iterator[Block]:
    """Lists the checks that differ between two behaviours."""

    def lines(shown: Sequence[CheckChange]) -> Iterator[Block]:
        for each in shown:
            after = Styled(each.after, "red" if each.breaks else None)
            yield Line([Styled(each.name, code=True), f": {each.before} → ", after], indent)
        yield from more_line(len(changes) - len(shown), "check", "json", indent)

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
    messages = [(line.name, each) for line in lines if full or line.fails for each in table.messages_of(line.name)]
    shown = messages if full else _unlike(messages)[:_MESSAGES]
    for name, message in shown:
        yield BlankLine()
        yield Line([Styled(name, bold=True, code=True), " on ", Styled(message.targets, "cyan")], 1)
        yield ItemOutput("message", message.text)
    if left_out or len(messages) > len(shown):
        yield BlankLine()
        yield Line([Styled("--full", code=True), " shows every such check, and every message, in a terminal."])


def _unlike(messages: Sequence[tuple[str, Message]]) -> list[tuple[str, Message]]:
    """Leaves out a message that was shown already, or that begins like another of the same check."""
    kept, said = [], set[object]()
    for name, message in messages:
        keys = {message.text, (name, message.text.partition("\n")[0])}
        if said.isdisjoint(keys):
            kept.append((name, message))
        said |= keys
    return kept


def _cell(words: Sequence[str]) -> Styled:
    if words[1:]:
        return Styled(f"flaky: {'/'.join(words)}", "yellow")
    if words[0] in FAILING:
        return Styled(words[0], "red", bold=True)
    return Styled(words[0], None if words[0] == CheckResult.PASS else "yellow")
