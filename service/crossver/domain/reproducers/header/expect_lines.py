"""Writes an `[[expect]]` entry as lines of TOML that keep their meaning inside a header's comments."""

import re
from collections.abc import Mapping
from dataclasses import fields

from crossver.domain.reproducers.model import Expectation
from crossver.domain.toml.rendering import array, escaped, inline_value, string, unicode_escape

_WIDTH = 116
_BLANK = Expectation()


def entry_lines(entry: Expectation) -> list[str]:
    return ["[[expect]]", *(line for field in fields(entry) for line in key_lines(entry, field.name))]


def key_lines(entry: Expectation, key: str) -> list[str]:
    """Returns no lines for a key that is at its default."""
    value = getattr(entry, key)
    if value == getattr(_BLANK, key):
        return []
    line = f"{key} = {array(value) if key == 'jobs' else inline_value(value)}"
    if len(line) <= _WIDTH:
        return [line]
    if isinstance(value, Mapping):
        return [line for name in value for line in _wrapped(f"{key}.{name}", value[name])]
    return _block(key, value) if isinstance(value, str) and "\n" in value[:-1] else _wrapped(key, value)


def _wrapped(key: str, value: str | tuple[str, ...]) -> list[str]:
    line = f"{key} = {inline_value(value)}"
    if len(line) <= _WIDTH or isinstance(value, str) or len(value) == 1:
        return [line]
    rows = [" "]
    for item in map(string, value):
        if rows[-1].strip() and len(rows[-1]) + len(item) + 2 > _WIDTH:
            rows.append(" ")
        rows[-1] += f" {item},"
    return [f"{key} = [", *rows, "]"]


def _block(key: str, text: str) -> list[str]:
    """Writes a multi-line string. It escapes trailing spaces, which a header drops, and `///`, which closes one."""
    lines = [escaped(line) for line in text.split("\n")]
    lines = [re.sub(r" $|/(?=//)", lambda found: unicode_escape(found[0]), line) for line in lines]
    return [f'{key} = """', *lines[:-1], f'{lines[-1]}"""']
