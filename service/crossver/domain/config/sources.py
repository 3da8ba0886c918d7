"""Reads the `[[source]]` and `[[subject]]` entries of crossver.toml, and merges them with the default sources."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from crossver.domain.config.recipes import ORIGINS, RECIPE_KEYS, read_recipe
from crossver.domain.errors import InputError
from crossver.domain.targets.model import IMPLEMENTATIONS, subject_name_fault
from crossver.domain.targets.packages import read_packages
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import DEFAULT_BASE, DEFAULT_SOURCES, SUITES, Source, Subject
from crossver.domain.targets.versions import ANY
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value, suggestion

MAX_BASES = 16

_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")


@dataclass(frozen=True, slots=True)
class _Draft:
    source: Source
    base: str = ""
    retired: bool = False
    entry: Value | None = None


def read_sources(document: Value, folder: Path, detecting: str = "") -> tuple[Source, ...]:
    """Returns the sources that are not retired.

    The source named by `detecting` need not declare its targets, because a build will find them.
    """
    subjects = _subjects(document)
    drafts = {each.name: _Draft(each, each.base.name if each.base else "") for each in DEFAULT_SOURCES}
    for entry in document["subject"].entries():
        drafts |= {draft.source.name: draft for draft in _derived(entry, subjects)}
    named: set[str] = set()
    for entry in document["source"].entries():
        entry.allow(("name", *RECIPE_KEYS, "targets", "retired", "on_demand"))
        if (name := _name(entry["name"])) in named:
            entry["name"].refuse(f'two sources are called "{name}"; rename one')
        named.add(name)
        drafts[name] = _draft(entry, drafts.get(name), subjects, Path(os.path.abspath(folder)), name == detecting)
    resolved = [(_resolved(name, drafts, ()), draft.retired) for name, draft in drafts.items()]
    return tuple(source for source, retired in resolved if not retired)


def _name(value: Value) -> str:
    if not value:
        value.refuse('this source has no "name"; add one, such as name = "site"')
    if not _NAME.fullmatch(value.string()):
        value.refuse(
            f"{quoted(value.string())} cannot name a source; use up to 64 small letters, digits, dots and dashes"
        )
    return value.string()


def _subjects(document: Value) -> dict[str, Subject]:
    subjects: dict[str, Subject] = {}
    for entry in document["subject"].entries():
        entry.allow(("name", "version", "packages", "sources"))
        name, version = entry["name"].string(), entry["version"].string().strip()
        if not name:
            entry["name"].refuse('this subject has no "name"; add one, such as name = "bash"')
        if fault := subject_name_fault(name):
            entry["name"].refuse(f"the name {quoted(name)} {fault}")
        if name in subjects:
            entry["name"].refuse(f'two subjects are called "{name}"; rename one')
        if not version:
            entry["version"].refuse(f'{name} has no "version"; give the command that prints it: "{name} --version"')
        subjects[name] = Subject(name, version)
    return subjects


def _derived(entry: Value, subjects: Mapping[str, Subject]) -> Iterator[_Draft]:
    subject, packages = subjects[entry["name"].string()], read_packages(entry["packages"])
    bases = [_name(item) for item in entry["sources"].distinct()]
    for base in SUITES if packages and not entry["sources"] else bases:
        source = Source(f"{subject.name}-{base}", packages=packages, series={subject.name: ANY}, subjects=(subject,))
        yield _Draft(source, base, entry=entry["sources"])


def _draft(entry: Value, known: _Draft | None, subjects: Mapping[str, Subject], folder: Path, detect: bool) -> _Draft:
    """An entry with a known name and no origin changes only the keys that it gives."""
    name, origins = entry["name"].string(), [key for key in ORIGINS if entry[key]]
    if len(origins) > 1:
        entry[origins[1]].refuse(f'a source has one origin, and this has "{origins[0]}" and "{origins[1]}"; keep one')
    if origins or not known:
        if not any(entry[key] for key in RECIPE_KEYS):
            entry["name"].refuse(f"{name} has nothing to build from; give one of {', '.join(ORIGINS)}, conda or pypi")
        known = _Draft(Source(name), entry["base"].string() if origins else DEFAULT_BASE)
    source = read_recipe(entry, known.source, folder)
    series = _series(entry["targets"], subjects) or source.series
    if not series and not detect and not entry["retired"].boolean():
        entry["name"].refuse(
            f'{name} has no "targets"; say what it holds, as in targets = ["slurm@23.02"], '
            'or let "crossver targets add" find out'
        )
    held = tuple(subject for subject in subjects.values() if subject.name in series or not series)
    source = replace(source, series=series, subjects=held, on_demand=entry["on_demand"].boolean())
    return _Draft(source, known.base, entry["retired"].boolean(), entry["base"])


def _series(value: Value, subjects: Mapping[str, Subject]) -> dict[str, str]:
    series: dict[str, str] = {}
    known = [*IMPLEMENTATIONS, *subjects]
    for item in value.items():
        try:
            selector = parse_selector(item.string())
        except InputError as error:
            item.refuse(str(error))
        if (name := selector.name) not in known:
            item.refuse(f"{quoted(name)} is not built in, and no [[subject]] declares it{suggestion(name, known)}")
        if name in series:
            item.refuse(f"an image holds one version of {name}; give the other a source of its own")
        if selector.low != selector.high or selector.latest or selector.source:
            item.refuse(f'{quoted(item.string())} names no series; write one like "slurm@23.02", or just "{name}"')
        series[name] = str(selector.low or ANY)
    return series


def _resolved(name: str, drafts: Mapping[str, _Draft], above: tuple[str, ...]) -> Source:
    draft, chain = drafts[name], (*above, name)
    if not draft.base:
        return replace(draft.source, base=None)
    if draft.base not in drafts or draft.base in chain or len(chain) > MAX_BASES:
        # The default sources are valid, so some source on this chain has an entry in the file to point at.
        place = next(entry for each in reversed(chain) if (entry := drafts[each].entry) is not None)
        if draft.base in chain:
            place.refuse(f"{' builds on '.join((*chain, draft.base))}; give one of them another origin")
        if draft.base in drafts:
            place.refuse(f"{chain[0]} has over {MAX_BASES} sources below it; merge some of them")
        place.refuse(f"there is no source {quoted(draft.base)} to build on{suggestion(draft.base, drafts)}")
    return replace(draft.source, base=_resolved(draft.base, drafts, chain))
