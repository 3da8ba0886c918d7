"""Reads lists of packages, from a header or from crossver.toml."""

import re

from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

MAX_PACKAGES = 200

# A package manager would take more: an option, a file, a URL, a pattern, or with a last dash, a package to remove.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9+._-]{0,127}(?<![-.])(?<!\.deb)(?<!\.rpm)(?<!\.apk)")
_REQUIREMENTS = {
    "conda": (r"[A-Za-z0-9_][A-Za-z0-9_.*=<>!~,| -]*", 'write one like "coreutils=9.3"; the channel is conda-forge'),
    "pypi": (r"[A-Za-z0-9][A-Za-z0-9_.*=<>!~,+\[\] -]*", 'write one like "easybuild==4.9.*"'),
}
_ARCHIVE = re.compile(r"\.(?:whl|zip|tgz|tar(?:\.\w+)?|conda|txt)$")


def read_packages(value: Value) -> tuple[str, ...]:
    """Reads the names of packages of an image's distribution."""
    for item in _items(value):
        if not _NAME.fullmatch(item.string()):
            item.refuse(f'{quoted(item.string())} is not the name of a package; write one to an item, as in "jq"')
    return value.strings()


def read_requirements(value: Value) -> tuple[str, ...]:
    """Reads `conda` or `pypi`, whose items may also say which versions will do."""
    form, advice = _REQUIREMENTS[value.key]
    for item in value.distinct():
        if not re.fullmatch(form, item.line()):
            item.refuse(f'{quoted(item.line())} is not valid for "{value.key}"; {advice}')
    return value.strings()


def read_header_requirements(value: Value) -> tuple[str, ...]:
    """A header's layer is built without the script's files, so it cannot name one."""
    for item in _items(value):
        if _ARCHIVE.search(item.string()):
            item.refuse(f'"{value.key}" takes the names of packages, and {quoted(item.string())} is a file; list those')
    return tuple(sorted(read_requirements(value)))


def _items(value: Value) -> list[Value]:
    if len(value.items()) > MAX_PACKAGES:
        value.refuse(f'"{value.key}" lists more than {MAX_PACKAGES}; their dependencies need not be named')
    return value.distinct()
