"""Turns stored and hashed dataclasses into plain data, in a way that lets them gain fields.

A field that has its default value is left out. Adding a field with a default therefore changes no stored bytes and no
digest, until something sets it.
"""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

_PLAIN = frozenset({type(None), str, bytes, int, float, bool})
_ALWAYS_ENCODED: dict[type, tuple[str, ...]] = {}


def always_encoded(*names: str) -> Callable[[T], T]:
    """Names the fields that release 0.1.0 wrote even at their defaults. Never add a name, and never remove one."""

    def register(kind: T) -> T:
        _ALWAYS_ENCODED[kind] = names
        return kind

    return register


def encoded(value: object) -> Any:
    """Returns the value with each dataclass in it replaced by a dict of the fields that are stored."""
    kind: type = type(value)
    if kind in _PLAIN:
        return value
    if _is_record(kind):
        found = set_fields(value, _ALWAYS_ENCODED.get(kind, ()))
        return {name: item if type(item) in _PLAIN else encoded(item) for name, item in found.items()}
    if isinstance(value, tuple | list):
        return list(map(encoded, value))
    if isinstance(value, Mapping):
        return {key: encoded(item) for key, item in value.items()}
    return value


def set_fields(value: object, also: tuple[str, ...] = ()) -> dict[str, Any]:
    """Returns the fields of a dataclass that differ from their defaults, and those named in `also`, in their order."""
    kind: type = type(value)
    return {
        name: item
        for name, default in _defaults(kind).items()
        if (item := getattr(value, name)) != default or name in also
    }


@cache
def _is_record(kind: type) -> bool:
    return is_dataclass(kind)


@cache
def _defaults(kind: type) -> dict[str, object]:
    return {
        each.name: each.default if each.default_factory is MISSING else each.default_factory() for each in fields(kind)
    }
