"""Collects the changes to a site's files, each with its reason, and writes the files that a cell runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from crossver.domain.sites.model import Line, Replacement, Setting
from crossver.domain.sites.syntax import written


class Edits:
    def __init__(self) -> None:
        self._replacements: dict[object, Replacement] = {}
        self._texts: dict[Setting, str] = {}
        self._lines: dict[tuple[str, int], Sequence[str]] = {}
        self._added: dict[str, dict[str, str]] = defaultdict(dict)

    @property
    def replacements(self) -> list[Replacement]:
        """They are listed by file and line. What the site did not write comes last."""
        files = list(dict.fromkeys(each.file for each in self._replacements.values()))
        return sorted(self._replacements.values(), key=lambda each: (files.index(each.file), not each.line, each.line))

    def note(self, replacement: Replacement) -> None:
        self._replacements[replacement] = replacement

    def replace(self, setting: Setting, now: str, why: str) -> None:
        """An empty value removes the setting. A later change of the same setting takes the place of an earlier one."""
        if now != setting.value:
            is_include = setting.name == "include"
            self._texts[setting] = now and (f"{setting.key} {now}" if is_include else written(setting.key, now))
            self._replacements[setting] = Replacement(setting.key, setting.file, setting.line, setting.value, now, why)
        else:
            self._texts.pop(setting, None)
            self._replacements.pop(setting, None)

    def value_of(self, setting: Setting) -> str:
        """Returns the value that the setting has after the changes so far."""
        return self._replacements[setting].now if setting in self._replacements else setting.value

    def add(self, file: str, key: str, now: str, why: str) -> None:
        self._added[file][key.lower()] = now and written(key, now)
        self._replacements[file, key.lower()] = Replacement(key, file, None, "", now, why)
        if not now:
            del self._replacements[file, key.lower()]

    def append(self, file: str, text: str) -> None:
        self._added[file][text] = text

    def remove(self, line: Line, why: str) -> None:
        self.replace(line.settings[0], "", why)
        self.rewrite(line, [])

    def rewrite(self, line: Line, texts: Sequence[str]) -> None:
        """Puts these lines in the place of one. The caller notes why."""
        self._lines[line.file, line.number] = texts

    def text_of(self, line: Line, without: Iterable[str] = ()) -> str:
        """Returns the line with its changes, and without the settings of these names."""
        pieces: list[str] = []
        position, dropped = 0, set(without)
        for setting in line.settings:
            now = "" if setting.name in dropped else self._texts.get(setting)
            if now is not None:
                pieces += line.text[position : setting.start], now
                position = setting.end
        return "".join((*pieces, line.text[position:])).strip()

    def content_of(self, file: str, lines: Iterable[Line]) -> bytes:
        """Each line keeps its number where there is room, so that a daemon's message points into the site's file."""
        texts: list[str] = []
        for line in lines:
            texts += [""] * (line.number - 1 - len(texts))
            texts += self._lines.get((file, line.number), [self.text_of(line)])
        return "".join(f"{text}\n" for text in (*texts, *filter(None, self._added[file].values()))).encode()
