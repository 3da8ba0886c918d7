"""Tries a stranger's pattern in a process of its own. Compiling one has no timeout, and matching no cap on memory."""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Sequence

from crossver.domain.errors import CrossverError, InputError, not_a_pattern

SECONDS = 2.0
_MEMORY = 256 << 20
_PATIENCE_SECONDS = 60
_LONGEST_MATCH = 1000


def first_matches(pattern: str, texts: Sequence[str]) -> list[str | None]:
    """For each text, what the pattern first matches in it."""
    job = json.dumps([pattern, SECONDS, texts]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=job,
            capture_output=True,
            timeout=_PATIENCE_SECONDS,
            check=False,
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise CrossverError(f"the pattern could not be tried: {error}") from None
    if done.returncode > 0:
        raise CrossverError(f"the pattern could not be tried: {done.stderr.decode(errors='replace')[-300:]}")
    found: str | list[str | None] = _too_slow(SECONDS) if done.returncode else json.loads(done.stdout)
    if isinstance(found, str):
        raise InputError(found)
    return found


def _too_slow(seconds: float) -> str:
    return f"the pattern ran for over {seconds:g} s; anchor it, or remove a nested repeat"


def _try(pattern: str, seconds: float, texts: Sequence[str]) -> str | list[str | None]:
    """A string is a refusal."""
    import regex

    deadline = time.process_time() + seconds
    with open("/proc/self/statm") as sizes:
        _lower(resource.RLIMIT_AS, int(sizes.read().split()[0]) * resource.getpagesize() + _MEMORY)
    _lower(resource.RLIMIT_CPU, int(deadline) + 2)
    _lower(resource.RLIMIT_CORE, 0)
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
        found = (compiled.search(text, timeout=max(deadline - time.process_time(), 1e-6)) for text in texts)
        return [each[0][:_LONGEST_MATCH] if each else None for each in found]
    except TimeoutError:
        return _too_slow(seconds)
    except MemoryError:
        return f"the pattern needs over {_MEMORY >> 20} MiB; use + or * in place of large counts, and no recursion"
    except Exception as error:  # Beside its own error, it raises several built-in ones at odd flags and escapes.
        return not_a_pattern(pattern, error)


def _lower(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    json.dump(_try(*json.load(sys.stdin.buffer)), sys.stdout)
