"""The other versions that a source's registry holds, and the sources that would build them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from crossver.domain.targets.model import Target, subject_of
from crossver.domain.targets.sources import DEFAULT_BASE, DEFAULT_SOURCES, Source
from crossver.domain.targets.versions import ANY, Version

_SPEC = re.compile(
    r"\s*(?:conda-forge::)?(?P<name>[A-Za-z0-9][\w.-]*)(?P<extras>\[[\w,. -]*\])?"
    r"\s*(?:$|[=~]{0,3}\s*(?P<pin>[0-9][\w.]*?)(?:\.?\*)?(?:$|[\s=,;])|[<>!])",
    re.ASCII,
)
_IMPLEMENTATION_OF = {"coreutils": "gnu", "uutils-coreutils": "uutils"}


class Registry(StrEnum):
    """A package registry. Each value is also a field of a source and an option of `targets add`."""

    CONDA = "conda"
    PYPI = "pypi"

    @property
    def words(self) -> str:
        return "conda-forge" if self is Registry.CONDA else "PyPI"


@dataclass(frozen=True, slots=True)
class Package:
    registry: Registry
    name: str
    implementation: str

    @property
    def subject(self) -> str:
        return subject_of(self.implementation)

    def __str__(self) -> str:
        return f"{self.registry.words}'s {self.name}"


@dataclass(frozen=True, slots=True)
class SourceTemplate:
    """A source whose target comes from a registry's package. Sources for other versions are copied from it."""

    source: Source
    spec: str
    version: Version
    declared: bool = True


@dataclass(frozen=True, slots=True)
class Release:
    """A version that a registry lists, with a source that would build it. The built binary may report another."""

    package: Package
    source: Source

    @property
    def target(self) -> Target:
        return self.source.expected[0]


def templates_of(sources: Sequence[Source], targets: Collection[Target]) -> dict[Package, list[SourceTemplate]]:
    """Groups the sources by the package that provides their target.

    `targets` are the sources' targets, as built or else as declared.
    """
    templates: dict[Package, list[SourceTemplate]] = {}
    # A compiled source's target comes from its tree, whatever packages it has.
    for source in (each for each in sources if not each.is_compiled):
        for target in sorted(target for target in targets if target.source == source.name):
            if found := _package_giving(target, source):
                templates.setdefault(found[0], []).append(found[1])
    for name in ("coreutils", "slurm"):
        package = Package(Registry.CONDA, name, _IMPLEMENTATION_OF.get(name, name))
        base = next(source for source in (*sources, *DEFAULT_SOURCES) if source.name == DEFAULT_BASE)
        templates.setdefault(
            package, [SourceTemplate(Source("", base=base, conda=(name,)), name, Version(ANY), declared=False)]
        )
    return templates


def releases_of(
    package: Package, templates: Sequence[SourceTemplate], labels: Collection[str], taken: set[str]
) -> list[Release]:
    """Returns the releases that no template builds already. Each gets a name that is then added to `taken`."""
    versions, releases = sorted(set(_versions(labels))), []
    in_order = sorted(templates, key=lambda template: template.version)
    for version in versions:
        if any(template.declared and template.version == version for template in templates):
            continue
        # What a version needs beside its package is likeliest to be what the one below it needs.
        template = next((template for template in reversed(in_order) if template.version < version), in_order[0])
        taken.add(name := free_name(f"{package.registry}-{package.implementation}-{version}", taken))
        spec = _pinned(package, template.spec, version, versions)
        source = replace(template.source, name=name, series={package.implementation: str(version)}, on_demand=False)
        specs = tuple(spec if each == template.spec else each for each in _specs(source)[package.registry])
        conda, pypi = (_specs(source) | {package.registry: specs}).values()
        subjects = tuple(subject for subject in source.subjects if subject.name == package.implementation)
        releases.append(Release(package, replace(source, conda=conda, pypi=pypi, subjects=subjects)))
    return releases


def free_name(wanted: str, taken: Collection[str]) -> str:
    """Makes a source's name of a text that holds a version."""
    name = wanted.replace("~", "-").lower()
    while name in taken:
        name += "-other"
    return name


def add_command(source: Source) -> list[str]:
    """Returns the `crossver targets add` command that declares this source."""
    base = source.base.name if source.base and source.base.name != DEFAULT_BASE else ""
    options: Mapping[str, Sequence[str]] = {
        "suite": [source.suite],
        "mirror": [source.mirror],
        "image": [source.image],
        "rootfs": [source.rootfs],
        "containerfile": [source.containerfile],
        "base": [base],
        "package": source.packages,
        "debs": [source.debs],
        "conda": source.conda,
        "pypi": source.pypi,
        "file": source.files,
        "setup": [source.setup],
        "tree": [source.tree],
        "git": [source.git],
        "ref": [source.ref],
        "configure": [source.configure],
        "patch": source.patches,
        "prefix": [source.prefix],
        "target": list(source.series),
    }
    given = (word for name, values in options.items() for value in values if value for word in (f"--{name}", value))
    return ["crossver", "targets", "add", source.name, *given, *["--on-demand"] * source.on_demand]


def _specs(source: Source) -> dict[Registry, tuple[str, ...]]:
    return {Registry.CONDA: source.conda, Registry.PYPI: source.pypi}


def _package_giving(target: Target, source: Source) -> tuple[Package, SourceTemplate] | None:
    """Finds the package that has the target's name, or else the one that is pinned to the target's version."""
    named, pinned = [], []
    for registry, specs in _specs(source).items():
        for spec in specs:
            if not (found := _SPEC.match(spec)):
                continue
            name = found["name"].lower()
            pin = next(_versions([found["pin"] or ""]), None)
            version = pin if pin and pin.within(target.version) else target.version
            package = Package(registry, name, target.implementation)
            if _IMPLEMENTATION_OF.get(name, name).replace("_", "-") == target.implementation.replace("_", "-"):
                named.append((package, SourceTemplate(source, spec, version)))
            elif pin and not target.undeclared and (pin.within(target.version) or target.version.within(pin)):
                pinned.append((package, SourceTemplate(source, spec, version)))
    return next(iter(named + pinned), None)


def _pinned(package: Package, spec: str, version: Version, among: Collection[Version]) -> str:
    found = _SPEC.match(spec)
    assert found
    # To conda, =9.1 also means 9.1.2.
    loose = package.registry is Registry.CONDA and not any(each != version and each.within(version) for each in among)
    return f"{package.name}{found['extras'] or ''}{'=' if loose else '=='}{version}"


def _versions(labels: Collection[str]) -> Iterator[Version]:
    """Parses a registry's version labels. It skips any that no selector could name, such as one with an epoch."""
    for label in labels:
        with suppress(ValueError):
            if label != ANY:
                yield Version(label)
