"""Reads a list of distribution packages, from a header or from crossver.toml."""

import re

from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

MAX_PACKAGES = 200

# A package manager would take more: an option, a file, a URL, a pattern, or with a last dash, a package to remove.
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9+._-]{0,127}(?<![-.])(?<!\.deb)(?<!\.rpm)(?<!\.apk)")


def read_packages(value: Value) -> tuple[str, ...]:
    if len(value.items()) > MAX_PACKAGES:
        value.refuse(f'"{value.key}" lists more than {MAX_PACKAGES}; their dependencies need not be named')
    for item in value.distinct():
        if not _NAME.fullmatch(item.string()):
            item.refuse(f'{quoted(item.string())} is not the name of a package; write one to an item, as in "jq"')
    return value.strings()
