"""The NAME|OUTCOME argument of `note add`, `retract` and `redact`."""

import json
import re
from collections.abc import Callable
from uuid import UUID

from crossver.app.queries import questions, show
from crossver.domain.errors import InputError
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.plurals import counted
from crossver.render.json.shapes import Cell
from crossver.wiring import Wiring


def is_outcome_id(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name, re.IGNORECASE))


def outcome_named(
    wiring: Wiring,
    name: str,
    on: list[Selector],
    params: dict[str, tuple[str, ...]],
    noun: str,
    identity: Callable[[Cell], object],
) -> UUID:
    """Returns the outcome with this id, or else one of the named reproducer's, if its cells have one `identity`."""
    if is_outcome_id(name):
        return UUID(name)
    shown = wiring.backend.answer(questions.Show(name=show.id_of(name), on=on, param=params), "json")
    cells: list[Cell] = [cell for cell in json.loads(shown.text)["cells"] if cell["behaviour"]]
    if (count := len({json.dumps(identity(cell), sort_keys=True) for cell in cells})) != 1:
        raise InputError(f"that leaves {counted(count, f'measured {noun}')}; name exactly one with --on and --param")
    return UUID(cells[0]["outcome"])
