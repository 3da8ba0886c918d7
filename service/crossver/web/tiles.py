"""A tile is a cell as a page's grid draws it. Each says in signs or words what its colour says."""

from functools import lru_cache
from typing import NamedTuple

from markupsafe import Markup, escape

from crossver.app.queries.matrix import Grid
from crossver.app.queries.results import WITH_A_CAVEAT, Result
from crossver.app.queries.views import Group, Row
from crossver.domain.targets.model import Target
from crossver.web.wrapping import unbroken

TONES = 8


class Tile(NamedTuple):
    style: str
    mark: str
    caption: str
    result: Result | None


def tiles(row: Row, grid: Grid) -> list[Tile]:
    return [_tile(row, target, grid) for target in grid.targets]


def letter_tiles(row: Row, grid: Grid, before: str, after: str) -> Markup:
    """Renders a row's tiles, each linking to `before` + its outcome's id + `after`. A template would be too slow."""
    cells = []
    for style, mark, caption, result in tiles(row, grid):
        start, end = (
            _html_around_id(style, mark, caption, before, after) if result else _html_around_id(style, mark, caption)
        )
        cells.append(start + result.outcome + end if result else start + end)
    return Markup("".join(cells))


@lru_cache(maxsize=4096)
def _html_around_id(style: str, mark: str, caption: str, before: str = "", after: str = "") -> tuple[str, str]:
    words = Markup('title="{0}"><b>{1}</b> <small>{2}</small>').format(caption, mark, unbroken(caption))
    if not before:
        return f'<td class="{escape(style)}"><span ', f"{words}</span></td>"
    return f'<td class="{escape(style)}"><a href="{escape(before)}', f'{escape(after)}" tabindex="-1" {words}</a></td>'


def key_line(row: Row, grid: Grid) -> Markup:
    """Renders a line that says what each letter stands for, to go below tiles that are too narrow to say it."""
    entries = tuple((_style(row, group), group.letter, row.caption_of(group)) for group in row.groups)
    return _key_html(entries, len(grid.targets)) if entries else Markup()


@lru_cache(maxsize=4096)
def _key_html(entries: tuple[tuple[str, str, str], ...], columns: int) -> Markup:
    item = Markup('<li><b class="chip {}">{}</b> {}</li>')
    items = Markup().join(item.format(style, letter, unbroken(caption)) for style, letter, caption in entries)
    return Markup('<tr class="key"><td></td><td colspan="{}"><ul>{}</ul></td></tr>').format(columns, items)


def _style(row: Row, group: Group) -> str:
    return "drains" if group.behaviour.drained else f"tone-{group.index % TONES}" if row.diverges else "same"


def _tile(row: Row, target: Target, grid: Grid) -> Tile:
    if not (result := row.results.get(target)):
        if target in grid.optional:
            return Tile("unmeasured", "", "not asked for", None)
        awaited = grid.awaited and (row.key, target) in grid.awaited
        return Tile("awaited", "…", "waiting", None) if awaited else Tile("unmeasured", "–", "not measured", None)
    if not (group := row.group_of.get(result.digest)):
        return Tile(f"unanswered {result.state}", "", result.state, result)
    style, mark, caption = _style(row, group), group.letter + "!" * result.may_drain, row.caption_of(group)
    if result.others:
        style, mark, caption = f"{style} flaky", f"{mark}~", f"{caption}, flaky"
    if result.failures:
        style, mark, caption = f"{style} failed", f"{mark}×", f"{caption}, unexpected"
    if result.caveats:
        mark, caption = f"{mark}?", caption + WITH_A_CAVEAT
    return Tile(style, mark, caption, result)
