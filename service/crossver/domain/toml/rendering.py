"""Writes values as TOML, with every character that cannot be printed escaped."""

from collections.abc import Mapping, Sequence

_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"}


def table_text(name: str, keys: Mapping[str, str | bool | tuple[str, ...]]) -> str:
    """Writes one entry of an array of tables."""
    return f"[[{name}]]\n" + "".join(f"{line}\n" for line in table_lines(keys))


def table_lines(keys: Mapping[str, object]) -> list[str]:
    return [f"{key} = {array(v) if isinstance(v, list | tuple) else inline_value(v)}" for key, v in keys.items()]


def inline_value(value: object) -> str:
    if isinstance(value, Mapping):
        return f"{{ {', '.join(f'{name} = {inline_value(item)}' for name, item in value.items())} }}"
    if isinstance(value, tuple):
        return string(value[0]) if len(value) == 1 else array(value)
    return string(value) if isinstance(value, str) else str(value).lower()


def array(items: Sequence[str]) -> str:
    return f"[{', '.join(map(string, items))}]"


def string(text: str) -> str:
    literal = text.isprintable() and "'" not in text and ('"' in text or "\\" in text)
    return f"'{text}'" if literal else f'"{escaped(text)}"'


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(each) or (each if each.isprintable() else unicode_escape(each)) for each in text)


def unicode_escape(character: str) -> str:
    return f"\\u{ord(character):04X}" if ord(character) < 0x10000 else f"\\U{ord(character):08X}"
