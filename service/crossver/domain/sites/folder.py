"""Reads a site's folder. Only a file that the configuration leads to is opened, and it loses its secrets at once."""

import codecs
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NoReturn

from crossver.domain.errors import InputError, MissingFileError
from crossver.domain.reproducers.model import Include
from crossver.domain.sites import secrets
from crossver.domain.sites.model import Line, Setting
from crossver.domain.sites.syntax import parse
from crossver.domain.text.quoting import is_plain, printable, quoted

MAX_SITE_BYTES = 4 << 20
MAX_SITE_FILES = 500
MAX_SITE_DEPTH = 32
MAX_SITE_LINES = 100_000
"""A file's lines count each time that it is included."""

_TEMPLATE_IN_SETTINGS = re.compile(r"\{\{|\{%|<%")
_TEMPLATE_IN_PROGRAM = re.compile(r"^[^#\n]*?(\{\{ +[a-z_][\w.]* +(?:\||\}\})|\{%-? +(?:if|for|set) )", re.MULTILINE)


class SiteError(InputError):
    """A fault in one of a site's files. The message starts with that file and the line."""


class Folder:
    def __init__(self, path: str, read: Callable[[str], Iterable[Include]]) -> None:
        """`read` returns the files at or below a path from the script's folder."""
        self.path = path
        self.taken: dict[str, Include] = {}
        """These are the files that were needed so far, by their names in the site's folder."""
        self.included: dict[Setting, str] = {}
        """This has the name of the file to which each `Include` leads."""
        self._read = read
        self._lines_left = MAX_SITE_LINES
        self._cluster_name = ""

    def refuse(self, file: str, line: int, message: str) -> NoReturn:
        raise SiteError(f"{printable(self._path_of(file))}:{line}: {message}")

    def text_of(self, name: str) -> str:
        return self.taken[name].content.decode()

    def lines(self, name: str, above: tuple[str, ...] = ()) -> list[Line]:
        """Returns the lines of a file that was found, each `Include` followed by the lines that it brings."""
        found = []
        for line in parse(name, self.text_of(name)):
            self._lines_left -= 1
            if self._lines_left < 0:
                self.refuse(name, line.number, f"that makes over {MAX_SITE_LINES:,} lines; use host lists")
            self._cluster_name = line.values.get("clustername", self._cluster_name).lower()
            found.append(line)
            if line.kind == "include":
                found += self._include(line.settings[0], (*above, name))
        return found

    def find_settings(self, path: str) -> str | None:
        """Takes the file to which a path of the site's leads, and returns its name, or None if it is not there."""
        return next((name for name in _candidates(path) if self._take(name, is_program=False)), None)

    def find_programs(self, path: str) -> list[str]:
        """Does the same for a script, or for a pattern such as `prolog.d/*`. What cannot be read is not there."""
        for candidate in _candidates(path):
            try:
                if found := [name for name in self._matching(candidate) if self._take(name, is_program=True)]:
                    return found
            except SiteError:
                raise
            except InputError:
                continue
        return []

    def _include(self, setting: Setting, chain: tuple[str, ...]) -> list[Line]:
        path, place = setting.value.replace("%c", self._cluster_name), (setting.file, setting.line)
        if "*" in path:
            # Slurm expands no pattern here, and each version says so in its own way.
            return []
        try:
            name = self.find_settings(path)
        except SiteError:
            raise
        except InputError as error:
            self.refuse(*place, f"cannot include {quoted(path)}: {error}")
        if name is None:
            self.refuse(*place, f"{quoted(path)} is not in the site's folder, and no other is read; copy it there")
        if name in chain:
            circle = printable(" → ".join((*chain, name)))
            self.refuse(*place, f"this Include is circular in the site's folder: {circle}; remove it")
        if len(chain) > MAX_SITE_DEPTH:
            self.refuse(*place, f"Include is nested over {MAX_SITE_DEPTH} levels deep; include it from slurm.conf")
        self.included[setting] = name
        return self.lines(name, chain)

    def _matching(self, pattern: str) -> list[str]:
        folder, last = posixpath.split(pattern)
        if not re.search(r"[*?\[]", last):
            return [pattern]
        # A pattern without a folder of its own would take files that have nothing to do with it.
        if not folder and not last[0].isalnum():
            return []
        names = (posixpath.relpath(file.path, self.path) for file in self._read(self._path_of(folder)))
        beside = (name for name in names if posixpath.dirname(name) == folder and not secrets.is_backup(name))
        return sorted(name for name in beside if fnmatchcase(posixpath.basename(name), last))

    def _take(self, name: str, *, is_program: bool) -> bool:
        if name in self.taken:
            return True
        if secrets.is_key_file(name):
            return False
        try:
            file = next(iter(self._read(self._path_of(name))), None)
        except MissingFileError:
            return False
        if file is None or file.path != self._path_of(name):
            return False
        if len(self.taken) >= MAX_SITE_FILES:
            self.refuse(name, 1, f"that makes over {MAX_SITE_FILES} files of the site; join some")
        if sum(len(each.content) for each in (file, *self.taken.values())) > MAX_SITE_BYTES:
            self.refuse(name, 1, f"that makes over {MAX_SITE_BYTES >> 20} MiB of the site's files; use host lists")
        clean = without_secrets(file, is_program=is_program)
        text = clean.content.decode()
        template = _TEMPLATE_IN_PROGRAM if is_program else _TEMPLATE_IN_SETTINGS
        # Two braces are plain Lua.
        if (found := template.search(text)) and not (name.endswith(".lua") and "{%" not in found[0]):
            advice = "this is a template that was not filled in; give the file as it is on the cluster"
            self.refuse(name, text.count("\n", 0, found.end()) + 1, advice)
        self.taken[name] = clean
        return True

    def _path_of(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))


def without_secrets(file: Include, *, is_program: bool) -> Include:
    """Returns the file as plain UTF-8 with LF line ends. It refuses a file that is not text, as a key is not."""
    if len(file.content) > MAX_SITE_BYTES:
        raise InputError(f"it is over {MAX_SITE_BYTES >> 20} MiB; use host lists")
    is_wide = file.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = re.sub(r"\r+\n?", "\n", file.content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace"))
    if secrets.is_key_file(file.path) or re.search(r"[\x00-\x08\x0e-\x19]", text):
        raise InputError("it is not text, or may hold a key; name a file of settings or a script")
    text = secrets.redact_program(file.path, text) if is_program else secrets.redact_settings(text)
    return replace(file, content=text.encode())


def _candidates(path: str) -> Iterator[str]:
    """Yields ever shorter ends of an absolute path, because the folder may be a copy of any folder on that path."""
    names = [name for name in posixpath.normpath(path).split("/") if name not in ("", ".", "..")]
    if is_plain(path) and len(names) <= MAX_SITE_DEPTH:
        starts = range(len(names)) if path.startswith(("/", "..")) else range(bool(names))
        yield from ("/".join(names[start:]) for start in starts)
