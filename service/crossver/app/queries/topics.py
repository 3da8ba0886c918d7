"""Groups a grid's reproducers by topic.

A topic is worked out from the id and is never stored, so it applies to any store. An entry of the catalogue belongs to
its folder in this release. Any other reproducer belongs to its collection, which is the folder that it was run from.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

from crossver.app.queries.matrix import Grid
from crossver.app.reproducers import catalogue_files
from crossver.app.reproducers.loading import ONE_OFFS

TITLES = {
    "hooks": "Prologs, epilogs and health checks",
    "jobs": "Submitting and watching jobs",
    "nodes": "Nodes and their states",
    "memory": "Memory",
    "gpus": "GPUs",
    "cgroups": "What cgroups enforce",
    "accounting": "Accounting",
    "json": "JSON output",
    "rest": "The REST API",
    "spank": "SPANK plugins",
    "upgrades": "Mixed versions and upgrades",
    "files": "Listing, copying and moving files",
    "text": "Text and sorting",
    "time": "Dates and times",
}
"""These are the titles of the catalogue's folders, in the order in which they are shown."""


@dataclass(frozen=True, slots=True)
class Topic:
    title: str
    grid: Grid

    @property
    def rows(self) -> int:
        return sum(len(section.rows) for section in self.grid.sections)

    @property
    def divergent(self) -> int:
        return sum(row.diverges for row in self.grid.rows)

    @property
    def draining(self) -> int:
        return sum(row.may_drain for row in self.grid.rows)


def topics_of(grid: Grid) -> list[Topic]:
    """Returns the user's own collections first, and then the catalogue's topics."""
    sections = defaultdict(list)
    for section in grid.sections:
        sections[_place_and_title(section.reproducer.id)].append(section)
    return [Topic(title, replace(grid, sections=sections[place, title])) for place, title in sorted(sections)]


def _place_and_title(id: str) -> tuple[int, str]:
    collection = id.partition("/")[0]
    return _catalogue_topics().get(id) or (-1, "Kept one-offs" if collection == ONE_OFFS else collection)


@cache
def _catalogue_topics() -> dict[str, tuple[int, str]]:
    topics = {folder: (place, title) for place, (folder, title) in enumerate(TITLES.items())}
    return {
        f"{catalogue_files.CATALOGUE}/{script.stem}": topics.get(script.parent.name, (len(topics), script.parent.name))
        for script in catalogue_files.scripts()
    }
