"""Finds the installations of coreutils in an image, by asking its programs whose they are.

survey.sh prints these rows:

    folder  GIVEN  REAL  ENTRIES       a folder that exists
    file    FOLDER NAME  REAL  SAID    a program in one, and its first line when asked for its version
    offers  BINARY NAME                a tool of a multi-call binary
    serves  BINARY NAME                a program of the image that is this binary
    name    NAME                       a tool of the image's GNU package
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from crossver.domain.errors import BuildError
from crossver_workers.image_roots import Root
from crossver_workers.images import recipe
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps

_SIGNS = {"gnu": re.compile(r"\((GNU )?coreutils\) \d"), "uutils": re.compile(r"\(uutils coreutils\) \d")}
_STARTS = ("", "gnu", "uu_", "uu-")


@dataclass(frozen=True, slots=True)
class Program:
    folder: str
    name: str
    real: str
    said: str

    @property
    def path(self) -> str:
        return posixpath.join(self.folder, self.name)


@dataclass(frozen=True, slots=True)
class Installation:
    implementation: str
    home: str
    """This is the folder above its `bin`, or "" for the system's own installation."""
    tools: Mapping[str, str]
    """This maps each coreutils name to the file that implements it."""
    files: frozenset[str]
    """These are all the paths by which its tools can be called."""


@dataclass(frozen=True, slots=True)
class Survey:
    names: frozenset[str]
    folders: Mapping[str, str]
    """This maps each existing folder on PATH to its real path."""
    entries: Mapping[str, int]
    programs: tuple[Program, ...]
    installations: tuple[Installation, ...]
    """The installations are in the order of PATH."""
    needed: frozenset[str]
    """These binaries also serve as the image's shell, its grep, or another program that is not in coreutils."""

    def first(self, implementation: str) -> Installation | None:
        return next((each for each in self.installations if each.implementation == implementation), None)


def survey_of(root: Root, environment: Environment, steps: Steps) -> Survey:
    known = recipe.coreutils_names()
    lines = steps.ask(root, environment, "shell/survey.sh", " ".join(known), *environment.path)
    if "surveyed" not in lines:
        raise BuildError(f"the image's programs cannot be asked what they are: {' '.join(lines[-3:])[:300]!r}")
    rows = defaultdict(list)
    for kind, *fields in (line.split("\t", 4) for line in lines):
        rows[kind].append(fields)
    programs = tuple(Program(*fields) for fields in rows["file"])
    offers = defaultdict(list)
    for binary, name in rows["offers"]:
        offers[binary].append(name)
    boxes = {program.real for program in programs if program.name == "busybox"}
    of_uutils = (name for binary in offers.keys() - boxes for name in offers[binary] if re.fullmatch(r"[\w.-]+", name))
    names = frozenset({*known, *of_uutils, *(name for (name,) in rows["name"])} - {"coreutils"})
    homes = defaultdict(list)
    for program in programs:
        homes[home_of(program.folder)].append(program)
    return Survey(
        names,
        {given: real for given, real, _ in rows["folder"]},
        {real: int(count) for _, real, count in rows["folder"]},
        programs,
        tuple(each for home, held in homes.items() for each in _installations(home, held, offers, names)),
        frozenset(binary for binary, name in rows["serves"] if name not in names and name != "busybox"),
    )


def home_of(folder: str) -> str:
    above, _, name = folder.rpartition("/")
    home = above if name in ("bin", "sbin") else folder
    return "" if home == "/usr" else home


def _installations(
    home: str, programs: Sequence[Program], offers: Mapping[str, Sequence[str]], names: frozenset[str]
) -> Iterator[Installation]:
    for program in programs:
        if program.name not in names and "ls" in offers.get(program.real, ()):
            implementation = "busybox" if program.name == "busybox" else "uutils"
            tools = {name: program.real for name in offers[program.real] if name in names}
            yield Installation(implementation, home, tools, frozenset({program.path, program.real}))
    for implementation, sign in _SIGNS.items():
        signed = {program.name for program in programs if sign.search(program.said)}
        for start in _STARTS:
            if f"{start}ls" not in signed:
                continue
            # `test` treats --version as a string to test, so it prints no version.
            silent = f"{start}test" if f"{start}[" in signed else None
            own = [program for program in programs if sign.search(program.said) or program.name == silent]
            called = {f"{start}{name}": name for name in names}
            tools = {called[program.name]: program.real for program in reversed(own) if program.name in called}
            files = [program for program in own if program.name in (*called, "coreutils")]
            paths = frozenset(path for program in files for path in (program.path, program.real))
            yield Installation(implementation, home, tools, paths)
