"""Parses selectors, such as `slurm@24.11..`, and picks the targets that they name."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from crossver.domain.errors import InputError
from crossver.domain.targets.model import IMPLEMENTATIONS, NAME, Target, implementations_of, subject_of
from crossver.domain.targets.versions import ANY, Version
from crossver.domain.text.quoting import printable, quoted

MAX_SELECTOR_LENGTH = 200

_FORM = re.compile(
    rf"(?P<name>{NAME})(?:(?P<sign>@|==?|[<>]=?|-(?=v?\d))(?P<versions>[^+,]*))?(?:\+(?P<source>[\w.-]+))?"
)
_FORMS = "slurm, slurm@24.11, slurm@25.05.., gnu@9.2..9.4, uutils@latest or slurm@24.11+trixie"
_RELEASE = r"v?[0-9]+(?:\.[0-9]+)*"
_NO_RELEASE = re.compile(r"\.x\b|[0-9]\.[0-9]+-v?[0-9]+\.[0-9]+(?:\.[0-9]+)?$")
"""`24.11.x` and `9.1-9.7` have the form of versions, so an expectation on one would silently never apply."""
_CORRECTIONS = (
    (r"^[\"'“‘]|[\"'”’]$|\.[x*](?![a-z])|(?<=[0-9])\.$", ""),
    (r"[\u2010-\u2014]", "-"),
    (r"≥|=>|@>=", ">="),
    (r"≤|=<|@<=", "<="),
    (r"\s*@\s*", "@"),
    (r"\s*(?:\.{2,}|…)\s*(?:latest$|[a-z]+@)?", ".."),
    # These five are how the programs print their own versions. Debian's Slurm calls itself slurm-wlm.
    (r"^(?:\S+ \()?(gnu|uutils)[ -]coreutils\)?", r"\1"),
    (r" \(.*\) multi-call binary\.?$| \(multi-call binary\)$", ""),
    (r"^(?:ls|coreutils)(?= 0\.[0-9]+\.[0-9]+$)", "uutils"),
    (r"^slurm-wlm\b", "slurm"),
    (rf"^({NAME})\s+(?=v?[0-9]|latest$)", r"\1@"),
    (r"^(?!v[0-9]|.*@)([a-z]+?)(?:\s+|[_:/]|~=)?(?=v?[0-9]|latest$)", r"\1@"),
    (rf"(?<=[0-9])\s*-\s*(?={_RELEASE}\.[0-9]+$)", ".."),
    (r"(?<=[0-9])\+$", ".."),
)
"""Spellings that come from other tools or from word processors, each with ours."""


@dataclass(frozen=True, slots=True)
class Selector:
    text: str = field(compare=False)
    name: str
    """The name of an implementation, or of a whole subject."""
    low: Version | None = None
    high: Version | None = None
    """`low` and `high` are series. They are inside the range, unless it is `strict`."""
    strict: bool = False
    latest: bool = False
    source: str | None = None
    on_demand: frozenset[str] = field(default=frozenset(), compare=False)
    """It picks the targets of these sources only by their source, or by versions that no other source has."""

    @property
    def names_versions(self) -> bool:
        return bool(self.low or self.high)

    @property
    def subject(self) -> str:
        return subject_of(self.name)

    def __str__(self) -> str:
        return self.text

    def select(self, targets: Iterable[Target], *, unbuilt: Collection[Target] = ()) -> list[Target]:
        """Returns the targets that it names. An `unbuilt` target has only a series, and is picked if it may match."""
        named = [target for target in targets if self._names(target) and self._spans(target.version, target in unbuilt)]
        if self.on_demand and not self.source:
            ordinary = [target for target in named if target.source not in self.on_demand]
            named = ordinary if ordinary or not self.names_versions else named
        if self.latest:
            newest = {target.implementation: target.version for target in sorted(named)}
            named = [
                t
                for t in named
                if (t in unbuilt and newest[t.implementation].within(t.version))
                or t.version == newest[t.implementation]
            ]
        return sorted(named)

    def narrowest(self, named: list[Target]) -> list[Target]:
        """Where only one target fits, `gnu@9.7` means the release itself if it is there, and not a commit after it."""
        is_release = any(self.low == self.high == target.version for target in named)
        return [target for target in named if not (is_release and target.version.commit and self.low != target.version)]

    def neighbours(self, targets: Iterable[Target]) -> list[Target]:
        """Returns other sources' builds of the versions that it names, or else the nearest versions below and above."""
        same_implementation = sorted(
            target for target in targets if self.name == target.implementation and not target.undeclared
        )
        if not self.names_versions:
            return []
        if others := [
            target for target in replace(self, source=None).select(same_implementation) if not self._names(target)
        ]:
            return others
        below = [target.version for target in same_implementation if not self._reaches_low(target.version)]
        above = [target.version for target in same_implementation if not self._within_high(target.version)]
        return [target for target in same_implementation if target.version in below[-1:] + above[:1]]

    def _names(self, target: Target) -> bool:
        return self.name in (target.implementation, target.subject) and self.source in (None, target.source.lower())

    def _spans(self, version: Version, is_series: bool) -> bool:
        if is_series and any(end and end != version and end.within(version) for end in (self.low, self.high)):
            return True
        return self._reaches_low(version) and self._within_high(version)

    def _reaches_low(self, version: Version) -> bool:
        return self.low is None or (not self.strict if version.within(self.low) else version > self.low)

    def _within_high(self, version: Version) -> bool:
        return self.high is None or (not self.strict if version.within(self.high) else version < self.high)


def parse_selector(text: str) -> Selector:
    """Parses a selector without checking its name, since the known subjects depend on the sources and the store."""
    text = text.strip()
    if len(text) > MAX_SELECTOR_LENGTH:
        raise InputError(f"{quoted(text)} is over {MAX_SELECTOR_LENGTH} characters; write a selector like {_FORMS}")
    try:
        return _parse(text)
    except InputError:
        if meant := _corrected(text):
            raise InputError(
                f"{quoted(text)} is not a selector; did you mean {quoted(meant, MAX_SELECTOR_LENGTH)}?"
            ) from None
        raise


def respelled(text: str) -> str:
    """Rewrites another tool's spelling as ours. The result may still not be a selector."""
    text = text.lower()
    for mistake, correction in _CORRECTIONS:
        text = re.sub(mistake, correction, text)
    return text


def _corrected(text: str) -> str | None:
    with suppress(InputError):
        return _parse(respelled(text)).text
    return None


def _parse(text: str) -> Selector:
    if re.fullmatch(rf"@?{_RELEASE}", text.lower()) and not re.fullmatch(NAME, text.lower()):
        raise InputError(f"{quoted(text)} does not say what it is a version of; write one like slurm@24.11 or gnu@9.7")
    found = _FORM.fullmatch(re.sub(r" *([<>=]+) *", r"\1", text.lower()))
    if not found and "," in text:
        raise InputError(f"{quoted(text)} is not one selector; for several, write a TOML array")
    if found and re.fullmatch(r"[\w.]+ [\w.-]+", found["versions"] or ""):
        raise InputError(f'{quoted(text)} is not a selector; a source follows a "+", which in a URL is %2B')
    if not found:
        raise InputError(f"{quoted(text)} is not a selector; write one like {_FORMS}")
    name, sign, versions, source = found.group("name", "sign", "versions", "source")
    if sign is None or (sign == "@" and versions == "latest"):
        return Selector(text, name, latest=sign is not None, source=source)
    if name not in (several := implementations_of(name)):
        raise InputError(f"{quoted(text)}: a version belongs to one of {', '.join(several)}, not to all of {name}")
    if name in IMPLEMENTATIONS and _NO_RELEASE.search(versions):
        raise InputError(f"{quoted(text)} names no version; write one like {_FORMS}")
    try:
        low, high = _ends(sign, versions)
    except ValueError as error:
        raise InputError(f"selector {quoted(text)}: {printable(str(error))}; write one like {_FORMS}") from None
    return Selector(text, name, low, high, strict=sign in ("<", ">"), source=source)


def _ends(sign: str, versions: str) -> tuple[Version | None, Version | None]:
    def version(text: str) -> Version:
        if text.removeprefix("v") == ANY:
            raise ValueError(f'"{text}" is not a version')
        return Version(text.removeprefix("v"))

    if sign[0] == ">":
        return version(versions), None
    if sign[0] == "<":
        return None, version(versions)
    first, dots, last = versions.partition("..")
    if not dots or not (first or last):
        return version(versions), version(versions)
    low, high = version(first) if first else None, version(last) if last else None
    if low and high and high < low and not low.within(high):
        raise ValueError(f"{low} is above {high}")
    return low, high


def subject_among(selectors: Iterable[Selector]) -> str | None:
    """Returns the subject that all the selectors name, or None if there is not exactly one."""
    subjects = {selector.subject for selector in selectors}
    return subjects.pop() if len(subjects) == 1 else None


def sparing(selectors: Iterable[Selector], on_demand: frozenset[str]) -> list[Selector]:
    """Returns the selectors as a run reads them, which leaves out these sources unless they are asked for by name."""
    return [replace(selector, on_demand=on_demand) for selector in selectors]


def with_fixed_latest(selectors: Iterable[Selector], on_demand: frozenset[str]) -> list[Selector]:
    """Returns the selectors as an answer reads them, which includes these sources except in `@latest`."""
    return [replace(selector, on_demand=on_demand) if selector.latest else selector for selector in selectors]


def select(
    selectors: Iterable[Selector], targets: Collection[Target], *, unbuilt: Collection[Target] = ()
) -> list[Target]:
    """Returns every target that any of the selectors names."""
    return sorted({target for selector in selectors for target in selector.select(targets, unbuilt=unbuilt)})
