"""Reads the keys of a header that make and name its rows: `[params]`, `[[exclude]]` and `label`."""

import re
from collections.abc import Mapping
from typing import TypeAlias

from crossver.domain.reproducers.model import Params, Reproducer
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value, suggestion

MAX_ROWS = 10_000
MAX_PARAMS = 64
MAX_VALUE_LENGTH = 16_384

Choices: TypeAlias = Mapping[str, tuple[str, ...]]

_LISTS_OF_THE_HEADER = ("targets", "include", "tags", "packages")
"""If one of these keys is written below `[params]` by mistake, it looks like a parameter."""

_SET_BY_THE_SHELL = frozenset(
    {
        *("OPTIND", "IFS", "PWD", "OLDPWD", "PPID", "PS1", "PS2", "LINENO", "RANDOM", "SRANDOM", "SECONDS", "SHLVL"),
        *("SHELLOPTS", "BASHOPTS", "BASHPID", "EPOCHSECONDS", "EPOCHREALTIME"),
    }
)
"""dash or bash rejects or overwrites these as it starts, so every row would run with a value that is not its own."""


def read_params(table: Value) -> Choices:
    params: dict[str, tuple[str, ...]] = {}
    combinations = 1
    for member in table.members():
        params[member.key] = _values(member)
        combinations *= len(params[member.key])
        if combinations > MAX_ROWS:
            member.refuse(f"the parameters make more than {MAX_ROWS:,} combinations; split the reproducer")
        if len(params) > MAX_PARAMS:
            member.refuse(f"more than {MAX_PARAMS} parameters; set those that never vary in the script")
    return params


def _values(member: Value) -> tuple[str, ...]:
    name = quoted(member.key)
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,127}", member.key):
        member.refuse(f"{name} cannot name an environment variable; use letters, digits and _, with no digit first")
    if member.key in _SET_BY_THE_SHELL:
        member.refuse(f"the shell sets {name} itself, so the script would not see this value; choose another name")
    if member.key in _LISTS_OF_THE_HEADER or not isinstance(member.raw, list):
        member.refuse_if_misplaced()
        member.refuse(f'the parameter {name} must be a list of strings; write {member.key} = ["one", "two"]')
    if not member.items():
        member.refuse(f"the parameter {name} has no values; list at least one")
    for item in member.distinct():
        if len(item.string()) > MAX_VALUE_LENGTH:
            item.refuse(f"a value of {name} is over {MAX_VALUE_LENGTH:,} characters; move it to an included file")
    return member.strings()


def read_choices(table: Value, params: Choices) -> Choices:
    """Reads a table that picks rows by their parameters' values."""
    for member in table.members():
        if member.key not in params:
            member.refuse_if_misplaced()
            member.refuse(f"unknown parameter {quoted(member.key)}{suggestion(member.key, params)}")
        if not member.items():
            member.refuse(f"an empty list for {quoted(member.key)} picks no row; list at least one value")
        known = dict.fromkeys(params[member.key])
        for item in member.distinct():
            item.one_of(known, f"{member.key} value")
    return {member.key: member.strings() for member in table.members()}


def read_template(value: Value, params: Choices) -> str:
    """Reads a line in which `${NAME}` stands for a parameter."""
    for name, closed in re.findall(r"\$\{([^}]*)(\}?)", value.line()):
        if not closed:
            value.refuse('"${" is never closed; write ${NAME}')
        if name not in params:
            value.refuse(f"unknown parameter {quoted(name)} in {quoted(value.key)}{suggestion(name, params)}")
    return value.line()


def check_rows(header: Value, reproducer: Reproducer) -> None:
    rows = reproducer.rows
    if not rows:
        header["exclude"].refuse("every row is excluded, so nothing would run; narrow or remove an [[exclude]]")
    shown = [name for name in reproducer.params if not reproducer.label or f"${{{name}}}" in reproducer.label]
    first_with: dict[tuple[str, ...], Params] = {}
    for row in rows:
        first = first_with.setdefault(tuple(row[name] for name in shown), row)
        if first is not row:
            missing = next(name for name in row if row[name] != first[name])
            header["label"].refuse(f"this gives several rows one label; add ${{{missing}}} to it")
