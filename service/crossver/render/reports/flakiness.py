"""Reports what varies in a flaky cell, and suggests the header lines that would mask it."""

from collections.abc import Iterable, Iterator, Sequence

from crossver.app.runs.flakiness import Flakiness, FlakyCell
from crossver.domain.flakiness.variations import Variation
from crossver.domain.reproducers.header.editing import keys_of_a_new_header
from crossver.domain.text.plurals import counted
from crossver.domain.text.quoting import shortened
from crossver.render.text.blocks import Block, Heading, Line, Snippet, Styled, more_line

_CELLS = 3
_VALUES = 4
_CONTEXT = 50
_VARIATIONS = 8
_NOT_TEXT = 'No mask can help: this is not text. If the subject itself races, say why in race = "…".'
_FLAKY_CHECKS = "The other checks are still compared. If it is a check's name that varies, write a [[mask]] for it."


def layout(found: Iterable[Flakiness]) -> Iterator[Block]:
    for each in found:
        yield Heading(f"What varies in {each.reproducer.id}")
        if steadied := [cell for cell in each.cells if cell.steadied]:
            yield from _cells(steadied)
            yield from _suggestion(each, len(steadied))
        if other := [cell for cell in each.cells if cell.only_text and not cell.steadied]:
            yield from _cells(other)
            yield Line(["crossver finds no narrow mask for this. Have the script print less, or write a [[mask]]."])
        if not_text := [cell for cell in each.cells if not cell.only_text]:
            yield from _cells(not_text)
            yield Line([_FLAKY_CHECKS if each.reproducer.script.checks else _NOT_TEXT])
        if each.unexamined:
            yield Line([f"Not examined: {counted(each.unexamined, 'more flaky cell')}. Narrow the run with --on."])


def _cells(cells: Sequence[FlakyCell]) -> Iterator[Block]:
    for cell in cells[:_CELLS]:
        result = cell.result
        name = " ".join(filter(None, [result.name, result.reproducer.label_of(result.record.event.cell.params)]))
        for variation in cell.variations[:_VARIATIONS]:
            yield Line(
                [Styled(name, "cyan"), f" {variation.where}: ", Styled(_variation_text(variation), code=True)], 1
            )
        if left := len(cell.variations[_VARIATIONS:]):
            yield Line([Styled(name, "cyan"), f" … and {counted(left, 'more check')}"], 1)
    yield from more_line(len(cells) - _CELLS, "cell")


def _variation_text(variation: Variation) -> str:
    values = [shortened(value, _CONTEXT) for value in variation.values[:_VALUES]]
    values += ["…"] * (len(variation.values) > _VALUES)
    before = shortened(variation.before[::-1], _CONTEXT)[::-1]
    return f"{before}{{{' | '.join(values)}}}{shortened(variation.after, _CONTEXT)}"


def _suggestion(found: Flakiness, cells: int) -> Iterator[Block]:
    first, last = ["unordered = true"] * found.remedy.unordered, found.remedy.mask_lines
    yield Line([f"If that is not what you test, this makes the repeats of {counted(cells, 'cell')} equal."])
    if found.has_header:
        # In TOML, a key below a table belongs to that table, so the key goes first and the masks go last.
        pieces = {'below the header\'s "# /// crossver"': first, 'above the header\'s closing "# ///"': last}
    else:
        header = ["/// crossver", *keys_of_a_new_header(found.reproducer), *first, *last, "///"]
        pieces = {"at the top of the script, below any #! line": header}
    for where, lines in pieces.items():
        if lines:
            yield Line([f"Paste it {where}:"])
            yield Snippet([f"# {line}".rstrip() for line in lines])
    yield Line(['For a file, "crossver renormalise" then applies it to what is already recorded.'])
