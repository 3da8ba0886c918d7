"""Reads the keys with which a header brings a project, builds it, and finds the results of its tests."""

import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import PurePosixPath

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header.includes import IncludeReader, check_paths, check_total, normalised
from crossver.domain.reproducers.model import TAP_ON_STDOUT, Include, Script
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

MAX_COMMAND_BYTES = 100_000
_MAX_GLOB_LENGTH = 1024
_FEWER = 'name only the parts that the script needs, as in checkout = ["src", "tests"]'


def with_checkout(script: Script, value: Value, read: IncludeReader) -> Script:
    """Adds the checkout's files to the includes. The value is true, or lists paths from the checkout's top."""
    if not value or value.raw is False or value.raw == []:
        return script
    if isinstance(value.raw, str) and value.raw.lower() in ("true", "false"):
        value.refuse('"checkout" takes true or false without quotes, or a list of paths')
    found: dict[str, Include] = {each.path: each for each in script.includes}
    size = sum(len(each.content) for each in script.includes)
    names = ["."] if value.raw is True else [item.line() for item in value.distinct()]
    try:
        for name in names:
            for file in read(normalised(name)):
                if found.get(file.path, file) != file:
                    raise InputError(f'"include" brings another {quoted(file.path)}; rename that, or leave it out')
                size += 0 if file.path in found else len(file.content)
                found[file.path] = file
                check_total(len(found), size, _FEWER)
        check_paths(found.keys())
    except InputError as error:
        value.refuse(f"cannot include the checkout: {error}")
    return replace(script, checkout=True, includes=tuple(found[path] for path in sorted(found)))


def read_commands(value: Value, without: Collection[str] = ()) -> str:
    """Reads `build` or `setup`. `without` names the parameters that the commands do not get."""
    commands = value.string()
    if len(commands.encode()) > MAX_COMMAND_BYTES:
        value.refuse(f'"{value.key}" is over {MAX_COMMAND_BYTES:,} bytes; move it to an included file, and call that')
    for name in without:
        word = re.escape(name)
        if re.search(rf"\$\{{?{word}\b", commands) and not re.search(rf"\b{word}=(?!\"?\$)|\bfor {word}\b", commands):
            value.refuse(f'"{value.key}" runs once for all rows, so it has no ${name}; move that command to "setup"')
    return commands


def read_checks(value: Value) -> str:
    """Returns TAP_ON_STDOUT, or a glob from the work directory."""
    advice = 'write "tap" for TAP on stdout, or the file that the script writes, as in "report.xml"'
    if value and not isinstance(value.raw, str):
        value.refuse(f'"checks" says where the results are; {advice}')
    text = value.line().strip()
    if not value or text.lower() == TAP_ON_STDOUT:
        return text.lower()
    if text.lower() in ("", "junit", "xml", "pytest", "bats", "prove", "ctest", "stdout", "true"):
        value.refuse(f'{quoted(text)} will not do for "checks"; {advice}')
    path = PurePosixPath(text.removeprefix("/case/"))
    if path.is_absolute() or ".." in path.parts or text.startswith("~") or not path.parts:
        value.refuse('"checks" is a path in the work directory; have the script write its report there')
    if re.search(r"[${}]", text) or len(text) > _MAX_GLOB_LENGTH:
        value.refuse('"checks" takes one path, with no variables or braces; use * for the part that varies')
    if text.endswith("/"):
        value.refuse(f'"checks" names files, and not a folder; write {quoted(f"{text}*.xml")}')
    return f"./{path}" if str(path) == TAP_ON_STDOUT else str(path)
