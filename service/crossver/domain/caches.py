"""Empties this process's caches after a redaction. No answer depends on it: it only lets go of the removed text."""

import re
import sys
from collections.abc import Callable, Collection, Hashable, MutableMapping
from threading import Lock
from types import FunctionType
from typing import Any

_clearers: list[Callable[[], None]] = [re.purge]
_seen: set[Hashable] = set()


def register(*clearers: Callable[[], None]) -> None:
    """A module's own function with `lru_cache` or cachetools' `cached` is found without this."""
    _clearers.extend(clearers)


def lock_for(cache: MutableMapping[Any, Any]) -> Lock:
    """Registers a cache that threads share, and returns the lock that guards it."""
    lock = Lock()

    def clear() -> None:
        with lock:
            cache.clear()

    register(clear)
    return lock


def clear_once_for(redactions: Collection[Hashable]) -> None:
    """Empties the caches if any of these redactions is new to this process."""
    if _seen.issuperset(redactions):
        return
    _seen.update(redactions)
    modules = [module for name, module in sys.modules.copy().items() if name.startswith("crossver.")]
    found = (each.cache_clear for module in modules for each in vars(module).copy().values() if _is_bounded_cache(each))
    for clear in (*_clearers, *found):
        clear()


def _is_bounded_cache(value: Any) -> bool:
    """Users' text goes only in caches with a bound. Those without one hold things such as the catalogue."""
    # This asks the type, because Flask's proxies fail on any attribute outside a request.
    if not hasattr(value if type(value) is FunctionType else type(value), "cache_clear"):
        return False
    return not hasattr(value, "cache_parameters") or value.cache_parameters()["maxsize"] is not None
