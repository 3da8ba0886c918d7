"""A user's request for a run, and the plan of cells that is made from it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from crossver.domain.digests import Digest
from crossver.domain.encoding import always_encoded
from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.outcomes.cells import Cell
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.reproducers.model import Params, Reproducer, fits
from crossver.domain.targets.model import Target
from crossver.domain.targets.roles import resolve
from crossver.domain.targets.selectors import Selector, parse_selector, select, sparing, with_fixed_latest
from crossver.domain.targets.sources import Source, on_demand_among
from crossver.domain.text.quoting import quoted

MAX_TICKETS = 200_000
MAX_CELL_REPEATS = 1000
MAX_RUN_BYTES = 256 * 2**20


@dataclass(slots=True)
class RunSize:
    """Counts reproducers as they are read, so that too many are refused before they fill the memory."""

    rows: int = 0
    size: int = 0

    def add(self, reproducer: Reproducer) -> Reproducer:
        self.rows += len(reproducer.rows)
        self.size += len(reproducer.text.encode()) + sum(len(each.content) for each in reproducer.script.includes)
        self.check()
        return reproducer

    def check(self) -> None:
        if self.rows > MAX_TICKETS:
            raise InputError(f"these reproducers have over {MAX_TICKETS:,} rows in all; run fewer at once")
        if self.size > MAX_RUN_BYTES:
            raise InputError(
                f"these reproducers and their includes are over {MAX_RUN_BYTES >> 20} MiB in all; run fewer at once"
            )


@dataclass(frozen=True, slots=True)
class Request:
    """What a user asks to have measured."""

    reproducers: Sequence[Reproducer]
    on: Sequence[Selector] = ()
    params: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Narrows each reproducer that has these parameters to the rows with one of these values."""
    kept: bool = True
    repeat: int = 1
    rehearsal: Rehearsal | None = None
    on_demand: frozenset[str] = frozenset()
    """These sources take part only where `on`, a header's `targets` or a role asks for them by name."""

    def among(self, sources: Iterable[Source]) -> "Request":
        return replace(self, on_demand=on_demand_among(sources))

    def check(self) -> None:
        for name, values in self.params.items():
            known = [value for reproducer in self.reproducers for value in reproducer.params.get(name, ())]
            if not known:
                names = {name for reproducer in self.reproducers for name in reproducer.params}
                raise UnknownNameError(f'no reproducer here has a parameter "{name}"{did_you_mean(name, names)}')
            for value in set(values).difference(known):
                raise UnknownNameError(f'{name} is never "{value}"; it is one of {", ".join(dict.fromkeys(known))}')
        if not any(map(self.rows_of, self.reproducers)):
            raise InputError("that combination of parameters is excluded")
        subjects = sorted({reproducer.script.subject for reproducer in self.reproducers})
        if self.on and not any(selector.subject in subjects for selector in self.on):
            fault = f"no target of {' or '.join(subjects)}, which is the subject under test"
            raise InputError(f"--on names {fault}", on_pages=f"the chosen versions include {fault}")

    def rows_of(self, reproducer: Reproducer) -> list[Params]:
        narrowed = {name: values for name, values in self.params.items() if name in reproducer.params}
        return [row for row in reproducer.rows if not narrowed or fits(row, narrowed)]

    def targets_of(
        self, reproducer: Reproducer, offered: Collection[Target], unbuilt: Collection[Target] = ()
    ) -> list[Target]:
        """Returns the targets that both the reproducer's header and the user's `--on` select."""
        header, on_demand = own_selectors(reproducer), self.on_demand
        if on_demand:
            named = select(sparing([*header, *self.on], on_demand), offered, unbuilt=unbuilt)
            offered = [target for target in offered if target.source not in on_demand or target in named]
        own = select(with_fixed_latest(header, on_demand), offered, unbuilt=unbuilt)
        return select(with_fixed_latest(self.on, on_demand), own, unbuilt=unbuilt) if self.on else own

    def all_targets(self, offered: Collection[Target], unbuilt: Collection[Target]) -> set[Target]:
        """Returns every target whose image the run needs, whether for a cell or for a role in one."""
        chosen = self.chosen(offered, unbuilt)
        roles = resolve(self.role_selectors(chosen), offered, unbuilt, self.on_demand)
        return {target for targets in (*chosen.values(), roles.values()) for target in targets}

    def role_selectors(self, chosen: Mapping[str, Sequence[Target]]) -> list[str]:
        """Returns what `[slurm] versions` asks for, in the rows that have a target to run on."""
        mixed = [each for each in self.reproducers if each.script.slurm.versions and chosen[each.id]]
        asked = (each.script.slurm.versions_in(row).values() for each in mixed for row in self.rows_of(each))
        return list(dict.fromkeys(selector for selectors in asked for selector in selectors))

    def chosen(self, offered: Collection[Target], unbuilt: Collection[Target]) -> dict[str, list[Target]]:
        """Returns each reproducer's targets. It refuses a run that is too large, before any image is built."""
        chosen = {reproducer.id: self.targets_of(reproducer, offered, unbuilt) for reproducer in self.reproducers}
        tickets = size = 0
        for reproducer in self.reproducers:
            rows, times = self.rows_of(reproducer), self.repeat * len(chosen[reproducer.id])
            tickets += times * len(rows)
            size += times * sum(len(name) + len(row[name]) for row in rows for name in row)
        if tickets > MAX_TICKETS:
            raise InputError(
                f"this run would take {tickets:,} measurements, and the limit is {MAX_TICKETS:,}; split it"
            )
        # Each ticket, and each event, holds its row in full.
        if size > MAX_RUN_BYTES:
            raise InputError(
                f"the parameters of this run's measurements are over {MAX_RUN_BYTES >> 20} MiB in all; "
                "move long values to an included file"
            )
        return chosen

    @property
    def selectors(self) -> list[Selector]:
        """The selectors that were asked for. Each one that matches no target is reported as a gap."""
        subjects = {reproducer.script.subject for reproducer in self.reproducers}
        asked = self.on or [selector for reproducer in self.reproducers for selector in own_selectors(reproducer)]
        return [selector for selector in dict.fromkeys(asked) if selector.subject in subjects]


def read_params(pairs: Iterable[str]) -> dict[str, tuple[str, ...]]:
    params: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"the parameter {quoted(pair)} has no value; write NAME=VALUE")
        params[name] = (*params.get(name, ()), value)
    return params


def own_selectors(reproducer: Reproducer) -> list[Selector]:
    return [parse_selector(text) for text in reproducer.targets or (reproducer.script.subject,)]


@dataclass(frozen=True, slots=True)
class PlanEntry:
    """What a run measures of one reproducer: each of these rows on each of these targets."""

    reproducer: str
    definition: Digest
    rows: tuple[Params, ...]
    targets: tuple[Target, ...]


@always_encoded("on", "repeat", "fresh_since")
@dataclass(frozen=True, slots=True)
class Plan:
    """What a run will measure. Stores keep this type; `encoding.py` says how it may gain fields."""

    parts: tuple[PlanEntry, ...]
    sources: tuple[Source, ...]
    on: tuple[str, ...] = ()
    """The request's selectors. A worker needs them if its image holds another version than was planned."""
    repeat: int = 1
    fresh_since: datetime | None = None
    """If this is set, each worker first rebuilds any image that was built before this time."""
    role_sources: Mapping[str, str] = field(default_factory=dict)
    """The name of the source that was chosen for each selector in `[slurm] versions`."""

    @property
    def size(self) -> int:
        return self.repeat * sum(len(entry.rows) * len(entry.targets) for entry in self.parts)

    def cells(self) -> Iterator[tuple[Cell, Digest]]:
        """Yields each cell once for every repeat, with the digest of its reproducer's definition."""
        for entry in self.parts * self.repeat:
            for row in entry.rows:
                for target in entry.targets:
                    yield Cell(entry.reproducer, row, target), entry.definition

    def accepts(self, reproducer: Reproducer, target: Target) -> bool:
        return bool(Request([], list(map(parse_selector, self.on))).targets_of(reproducer, [target]))

    def source(self, name: str) -> Source:
        return next(source for source in self.sources if source.name == name)
