"""Entries as lines of TOML that survive being comments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import fields

from crossver.domain.reproducers.model import Expectation

_WIDTH = 116
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_BLANK = Expectation()


def entry_lines(entry: Expectation) -> list[str]:
    return ["[[expect]]", *(line for field in fields(entry) for line in key_lines(entry, field.name))]


def key_lines(entry: Expectation, key: str) -> list[str]:
    """None for a key that is at its default."""
    value = getattr(entry, key)
    if value == getattr(_BLANK, key):
        return []
    line = f"{key} = {_list(value) if key == 'jobs' else _inline(value)}"
    if len(line) <= _WIDTH:
        return [line]
    if isinstance(value, Mapping):
        return [line for name in value for line in _wrapped(f"{key}.{name}", value[name])]
    return _block(key, value) if isinstance(value, str) and "\n" in value[:-1] else _wrapped(key, value)


def _wrapped(key: str, value: str | tuple[str, ...]) -> list[str]:
    line = f"{key} = {_inline(value)}"
    if len(line) <= _WIDTH or isinstance(value, str) or len(value) == 1:
        return [line]
    rows = [" "]
    for item in map(_string, value):
        if rows[-1].strip() and len(rows[-1]) + len(item) + 2 > _WIDTH:
            rows.append(" ")
        rows[-1] += f" {item},"
    return [f"{key} = [", *rows, "]"]


def _block(key: str, text: str) -> list[str]:
    """A header's lines lose their last spaces, and one of slashes would close it."""
    lines = [_escaped(line) for line in text.split("\n")]
    lines = [re.sub(r" $|/(?=//)", lambda found: _code(found[0]), line) for line in lines]
    return [f'{key} = """', *lines[:-1], f'{lines[-1]}"""']


def table_text(name: str, keys: Mapping[str, str | tuple[str, ...]]) -> str:
    """An entry of an array of tables."""
    values = (_string(value) if isinstance(value, str) else _list(value) for value in keys.values())
    return f"[[{name}]]\n" + "".join(f"{key} = {value}\n" for key, value in zip(keys, values, strict=True))


def _inline(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{name} = {_inline(item)}' for name, item in value.items())} }}"
    if isinstance(value, tuple):
        return _string(value[0]) if len(value) == 1 else _list(value)
    return _string(value) if isinstance(value, str) else str(value).lower()


def _list(items: Sequence[str]) -> str:
    return f"[{', '.join(map(_string, items))}]"


def _string(text: str) -> str:
    literal = text.isprintable() and "'" not in text and ('"' in text or "\\" in text)
    return f"'{text}'" if literal else f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return "".join(_ESCAPES.get(each) or (each if each.isprintable() else _code(each)) for each in text)


def _code(character: str) -> str:
    return f"\\u{ord(character):04X}" if ord(character) < 0x10000 else f"\\U{ord(character):08X}"
