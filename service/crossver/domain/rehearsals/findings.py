"""Traces what a version's daemons said to the settings that the site wrote.

A version is never blamed for what a cell put in a setting's place, nor for what a cell lacks.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from crossver.domain.rehearsals.model import Severity
from crossver.domain.rehearsals.transcripts import Entry, entries_of, is_complete
from crossver.domain.sites.model import Setting, Site
from crossver.domain.sites.syntax import RECORDS, items_of, parse

OBSOLETE = re.compile(
    r"defunct|deprecated|obsolete|no longer (supported|used|valid)|(option|parameter).* ignored", re.IGNORECASE
)
_IGNORED = re.compile(r"\bignor(?:ed|ing)\b|has been (?:removed|renamed|replaced)|no longer", re.IGNORECASE)
_STILL_WORKS = re.compile(r"(?!.*(?:ignor|defunct|no longer|no effect)).*\bwill be removed", re.IGNORECASE)
_PAIR = re.compile(r"\b(\w+)=([^\s)]*[^\s).,:])|\b([Nn]ode|[Pp]artition) ([\w.-]*\w)")
_ABOUT_THE_MACHINE = re.compile(
    r"No such file|Permission denied|[Uu]nable to resolve|getaddrinfo|[Ii]nvalid user|Connection refused|\(hw\)"
)
_NAME = re.compile(r"""(?<=["'`])[\w/]+(?=["'])|\w+(?==)|\b[a-z]+(?:[_/][a-z0-9]+)+\b|\b[A-Z][a-z0-9]*[A-Z]\w*""")
"""This matches the words that look like a key or an option, and not like plain English."""


@dataclass(frozen=True, slots=True)
class Finding:
    severity: Severity
    daemon: str
    words: tuple[str, ...]
    key: str = ""
    """This is empty, and there are no lines, if no one setting could be shown to be the cause."""
    value: str = ""
    file: str = "slurm.conf"
    lines: tuple[int, ...] = ()
    is_replaced: bool = False

    @property
    def message(self) -> str:
        return "\n".join(self.words)

    @property
    def setting(self) -> str:
        return f"{self.key}={self.value}" if self.key and self.value else self.key or self.value

    @property
    def place(self) -> str:
        more = f" and {len(self.lines) - 1:,} more" if self.lines[1:] else ""
        return f"{self.file}:{self.lines[0]}{more}" if self.lines else self.file

    @property
    def identity(self) -> tuple[object, ...]:
        """Findings of two versions, or of two days, are the same if they agree in this."""
        return self.severity, self.file, self.setting.lower() or self.daemon


@dataclass(slots=True)
class Judgement:
    findings: list[Finding] = field(default_factory=list)
    unjudged: list[tuple[str, Sequence[str]]] = field(default_factory=list)
    """Each of these says what could not be judged, with the daemon's words."""
    plugins: set[str] = field(default_factory=set)
    """This version has these, of the plugins that the cell replaces."""

    @property
    def fatal(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity is Severity.FATAL]

    def excuse(self, finding: Finding, why: str) -> None:
        self.findings.remove(finding)
        self.unjudged.append((f"{finding.setting} ({finding.place}), {why}", finding.words))


def judgement_of(site: Site, output: str, lacking: Collection[str] = (), before: Judgement | None = None) -> Judgement:
    """`lacking` has the texts that say which plugins this build is without, and `before` is the old version's."""
    entries, tracer = entries_of(output), _Tracer(site)
    found = Judgement(plugins={entry.rest for entry in entries if entry.verdict == "found"})
    # A plugin is not the version's to have if it is optional, or the old version lacks it too, as with a site's own.
    due = [each for each in (before.plugins if before else ()) if each.partition("=")[2] not in " ".join(lacking)]
    entries = [entry for entry in entries if entry.verdict != "missing" or entry.rest in due]
    # What was said of the site's own text comes first, and wins over the same finding in the cell's.
    findings: list[Finding] = []
    known: set[object] = set()
    for entry in sorted(entries, key=lambda entry: entry.stage != "written"):
        for finding in tracer.findings_in(entry, found):
            places = {(finding.identity, place) for place in finding.lines or [finding.words]}
            if known.isdisjoint(places):
                findings.append(finding)
                known |= places
    found.findings = _one_for_each_setting(findings)
    for finding in found.fatal:
        if any(item in text for item in items_of(finding.value) if "/" in item for text in lacking):
            found.excuse(finding, "since this build lacks the plugin")
        elif finding.is_replaced and _ABOUT_THE_MACHINE.search(finding.message):
            found.excuse(finding, "since it needs something that a cell does not have")
    if not is_complete(entries):
        found.unjudged.append(("all of the settings, since the script was cut short", ()))
    return found


def _one_for_each_setting(findings: Sequence[Finding]) -> list[Finding]:
    """Keeps the worst finding of each setting, and sorts them by severity and place."""
    order = list(Severity)
    worst: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda each: (order.index(each.severity), each.file, each.lines)):
        worst.setdefault((finding.file, finding.lines, finding.setting or finding.words), finding)
    return list(worst.values())


class _Tracer:
    def __init__(self, site: Site) -> None:
        self._lines = [line for lines in site.lines.values() for line in lines]
        self._records = {(line.file, line.number): line.values for line in self._lines if line.kind in RECORDS}
        self._settings = site.settings
        self._now = {(each.file, each.line, each.key.lower()): each.now for each in site.replacements}
        self._added = {each.key.lower() for each in site.replacements if each.line is None}
        changed = (_options(each.was) ^ _options(each.now) for each in site.replacements)
        self._changed_plugins = {name for names in changed for name in names if re.fullmatch(r"\w+/\w+", name)}
        self._named: dict[str, list[Setting]] = defaultdict(list)
        for setting in dict.fromkeys(self._settings):
            if setting.name not in RECORDS:
                for name in {setting.name, *_options(setting.value)}:
                    self._named[name].append(setting)

    def findings_in(self, entry: Entry, judgement: Judgement) -> Iterator[Finding]:
        if entry.verdict == "fatal":
            yield from self._fatal(entry, judgement)
        elif entry.verdict == "missing":
            yield from self._missing_plugin(entry)
        elif entry.verdict == "silent":
            judgement.unjudged.append(
                (f"what {entry.name} reads, since it neither started nor stopped", entry.words[-3:])
            )
        elif entry.verdict == "stopped":
            words = tuple(entry.words[-5:])
            if _ABOUT_THE_MACHINE.search("\n".join(words[-2:])) or not words:
                judgement.unjudged.append((f"what {entry.name} reads, since it cannot start in a cell", words))
            else:
                yield Finding(Severity.FATAL, entry.name, words, file=_main_file(entry))
        if entry.verdict in ("started", "stopped", "silent"):
            for line in entry.words:
                yield from self._remarks(entry, line)

    def _fatal(self, entry: Entry, judgement: Judgement) -> Iterator[Finding]:
        file, _, text = entry.rest.partition("\t")
        taken = next((setting for line in parse(file, text) for setting in line.settings), None)
        finding = Finding(Severity.FATAL, entry.name, tuple(entry.words), file=file)
        if not taken:
            lines = (line.number for line in self._lines if line.file == file and text in " ".join(line.text.split()))
            yield replace(finding, value=text, lines=tuple(dict.fromkeys(lines)))
            return
        of_key = [each for each in self._settings if (each.file, each.name) == (file, taken.name)]
        own = [each for each in of_key if each.value == taken.value] or [
            each for each in of_key if self._replacement(each) == taken.value
        ]
        if not (own and self._is_the_sites(own[0], entry, finding.message)):
            judgement.unjudged.append((f"{text}, which the cell has in place of the site's own setting", entry.words))
        elif self._names_a_changed_plugin(entry, finding.message):
            judgement.unjudged.append((f"{text}, since it goes with a plugin that the cell replaces", entry.words))
        else:
            yield self._placed(finding, own)

    def _missing_plugin(self, entry: Entry) -> Iterator[Finding]:
        file, _, text = entry.rest.partition("\t")
        key, _, plugin = text.partition("=")
        own = [each for each in self._named.get(plugin.lower(), ()) if (each.file, each.key) == (file, key)]
        if own:
            yield self._placed(Finding(Severity.FATAL, entry.name, tuple(entry.words)), own)

    def _remarks(self, entry: Entry, line: str) -> Iterator[Finding]:
        names, pairs = _names_in(line), _pairs_in(line)
        mentioned = dict.fromkeys(setting for name in names for setting in self._named.get(name, ()))
        # A key counts for more than one of its options, and both for most. Of two keys, the first is the subject.
        scores = {
            each: (each.name in names, not _options(each.value).isdisjoint(names), -names.get(each.name, 0))
            for each in mentioned
        }
        best = max(scores.values(), default=None)
        by_key: dict[tuple[str, str], list[Setting]] = defaultdict(list)
        for setting in (each for each, score in scores.items() if score == best):
            by_key[setting.file, setting.name].append(setting)
        is_obsolete = OBSOLETE.search(line) or (by_key and _IGNORED.search(line))
        is_ignored = is_obsolete and not _STILL_WORKS.match(line)
        finding = Finding(Severity.IGNORED if is_ignored else Severity.WARNING, entry.name, (line,))
        if is_obsolete and not by_key and (entry.stage == "written" or entry.name == "slurmd"):
            if self._added.isdisjoint(names):
                yield replace(finding, file=_main_file(entry))
        elif is_obsolete or not (_ABOUT_THE_MACHINE.search(line) or self._names_a_changed_plugin(entry, line)):
            own = (settings for settings in by_key.values() if self._is_the_sites(settings[0], entry, line))
            yield from (self._placed(finding, self._nearest(settings, names, pairs)) for settings in own)

    def _nearest(self, settings: Sequence[Setting], names: Collection[str], pairs: Collection[object]) -> list[Setting]:
        """Many nodes and partitions have the same key. This keeps those of whose lines a message repeats the most."""

        def score(setting: Setting) -> int:
            values = self._records.get((setting.file, setting.line), {})
            return sum((key in names) + (_pair(key, value) in pairs) for key, value in values.items())

        best = max(map(score, settings))
        return [setting for setting in settings if score(setting) == best]

    def _is_the_sites(self, setting: Setting, entry: Entry, message: str) -> bool:
        """Tells whether the daemon spoke of what the site wrote, and not of what the cell has instead."""
        now = self._replacement(setting)
        if now is None or entry.stage == "written":
            return True
        words, was = set(re.findall(r"[\w/]+", message.lower())), _options(setting.value)
        if words & (_options(now) - was):
            return False
        # A daemon that does not know a key, or calls it obsolete, would say so whatever its value.
        about_the_key = setting.name in words and ("unrecognized key" in message or OBSOLETE.search(message))
        return bool(about_the_key or words & was & _options(now))

    def _names_a_changed_plugin(self, entry: Entry, message: str) -> bool:
        """A setting that the cell keeps may need, or clash with, a plugin that the cell takes out or puts in."""
        return entry.stage != "written" and not self._changed_plugins.isdisjoint(_names_in(message))

    def _replacement(self, setting: Setting) -> str | None:
        return self._now.get((setting.file, setting.line, setting.name))

    def _placed(self, finding: Finding, settings: Sequence[Setting]) -> Finding:
        first, lines = settings[0], tuple(dict.fromkeys(each.line for each in settings))
        is_replaced = self._replacement(first) is not None
        value = first.value * all(each.value == first.value for each in settings)
        return replace(finding, key=first.key, value=value, file=first.file, lines=lines, is_replaced=is_replaced)


def _main_file(entry: Entry) -> str:
    return "slurmdbd.conf" if entry.name == "slurmdbd" else "slurm.conf"


def _options(value: str) -> set[str]:
    return {item.partition("=")[0].lower() for item in items_of(value)}


def _pair(key: str, value: str) -> tuple[str, str]:
    """A message says `NodeNames=n1` or `node n1` for `NodeName=n1`."""
    return re.sub(r"(?:name)?s?$", "", key.lower()), value.lower()


def _pairs_in(line: str) -> set[tuple[str, str]]:
    return {_pair(*filter(None, found)) for found in _PAIR.findall(line)}


def _names_in(line: str) -> dict[str, int]:
    """Numbers the names in the order in which they first appear."""
    return {name: place for place, name in enumerate(dict.fromkeys(map(str.lower, _NAME.findall(line))))}
