"""Reads the keys of a `[[source]]` that say what goes into its image."""

import os
import re
import shlex
from dataclasses import replace
from pathlib import Path

from crossver.domain.targets.packages import read_packages, read_requirements
from crossver.domain.targets.sources import ARCHIVES, REMOTE_REPOSITORY, Source
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

ORIGINS = ("suite", "image", "rootfs", "containerfile", "base")
RECIPE_KEYS = (
    *(*ORIGINS, "mirror", "packages", "debs", "conda", "pypi", "files", "setup", "prefix"),
    *("tree", "git", "ref", "configure", "patches"),
)

_FORMS = {
    "suite": (r"[a-z][a-z0-9-]{0,63}", 'write a code name, such as "bookworm" or "noble"'),
    # Sources are saved in the store, where every reader would see a password.
    "mirror": (r"https?://[^\s@'\"\\\[\]]+", "write an http or https URL with no password"),
    "image": (r"[A-Za-z0-9][A-Za-z0-9._:/@+-]*", 'write one like "ubuntu:25.10" or "oci-archive:image.tar"'),
    "prefix": (r"(/(?!\.\.?(/|$))[A-Za-z0-9_.+@-]+)+/?", 'write a plain, absolute path, such as "/opt/slurm"'),
}


def read_recipe(entry: Value, source: Source, folder: Path) -> Source:
    """Applies the entry's keys to `source`. Its `packages` and `conda` are added to those that the source has."""
    for key in ORIGINS:
        _not_empty(entry[key])
    read = replace(
        source,
        suite=_well_formed(entry["suite"]) or source.suite,
        mirror=_well_formed(entry["mirror"]) or source.mirror,
        image=_image(entry["image"], folder),
        rootfs=_path(entry["rootfs"], folder),
        containerfile=_path(entry["containerfile"], folder),
        packages=tuple(dict.fromkeys((*source.packages, *read_packages(entry["packages"])))),
        debs=_path(entry["debs"], folder),
        conda=(*source.conda, *read_requirements(entry["conda"])),
        pypi=read_requirements(entry["pypi"]),
        files=tuple(_path(item, folder) for item in entry["files"].distinct()),
        setup=entry["setup"].string(),
        prefix=_well_formed(entry["prefix"]).rstrip("/"),
    )
    if read.mirror and not read.suite:
        entry["mirror"].refuse('a "mirror" belongs to a "suite"; add that, or remove this')
    if read.files and not read.setup.strip():
        entry["files"].refuse('"files" are only there while "setup" runs; add one that installs them')
    names = [os.path.basename(path) for path in read.files]
    if twice := next((name for name in names if names.count(name) > 1), None):
        entry["files"].refuse(f'two of "files" are called {quoted(twice)}, and they share a folder; rename one')
    return _with_source_code(entry, read, folder)


def _with_source_code(entry: Value, source: Source, folder: Path) -> Source:
    read = replace(
        source,
        tree=_path(entry["tree"], folder),
        git=_repository(entry["git"], folder),
        ref=_not_empty(entry["ref"]).strip(),
        configure=entry["configure"].string().strip(),
        patches=tuple(_path(item, folder) for item in entry["patches"].distinct()),
    )
    if read.tree and read.git:
        entry["git"].refuse('a source is built from a "tree" or from "git", and this has both; keep one')
    if read.ref and not read.git:
        entry["ref"].refuse('a "ref" belongs to a repository; name that in "git", or remove this')
    for key in ("configure", "patches"):
        if entry[key] and not read.is_compiled:
            entry[key].refuse(f'"{key}" applies to source code; name that in "tree" or "git", or remove this')
    try:
        arguments = shlex.split(read.configure)
    except ValueError as error:
        entry["configure"].refuse(f'"configure" cannot be split into arguments: {str(error).lower()}')
    if any(re.match(r"(--prefix|--root|prefix)(=|$)", each, re.IGNORECASE) for each in arguments):
        entry["configure"].refuse(
            'crossver must know where the code is installed; move that from "configure" to "prefix"'
        )
    return read


def _repository(value: Value, folder: Path) -> str:
    if not REMOTE_REPOSITORY.match(value.line()):
        return _path(value, folder)
    # Sources are saved in the store, where every reader would see a password or a token.
    if re.match(r"https?://[^/]*@|[^/]*://[^/]*:[^/]*@", value.line()):
        value.refuse('the URL in "git" holds a user or a password; leave those to git\'s credential helper')
    return value.line()


def _not_empty(value: Value) -> str:
    if value and not value.line().strip():
        value.refuse(f'"{value.key}" is empty; fill it in, or remove it')
    return value.line()


def _well_formed(value: Value) -> str:
    form, advice = _FORMS[value.key]
    if value and not re.fullmatch(form, value.line()):
        value.refuse(f'{quoted(value.line())} is not valid for "{value.key}"; {advice}')
    return value.line()


def _image(value: Value, folder: Path) -> str:
    if not value.line().startswith(ARCHIVES):
        return _well_formed(value)
    kind, _, path = value.line().partition(":")
    return f"{kind}:{_path(replace(value, raw=path), folder)}"


def _path(value: Value, folder: Path) -> str:
    return os.path.normpath(folder / os.path.expanduser(_not_empty(value))) if value else ""
