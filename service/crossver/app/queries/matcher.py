"""Runs an untrusted pattern in a separate process, since `regex` cannot limit compile time or memory use."""

import json
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from crossver.domain.errors import CrossverError, InputError, not_a_pattern

SECONDS = 2.0
_MAX_MEMORY = 256 << 20
_PROCESS_TIMEOUT_SECONDS = 60
_LONGEST_MATCH = 1000
_MEMORY_POLL_SECONDS = 0.01


def first_matches(pattern: str, texts: Sequence[str]) -> list[str | None]:
    """Returns the pattern's first match in each text, or None for a text that it does not match."""
    request = json.dumps([pattern, SECONDS, texts]).encode()
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=request,
            capture_output=True,
            timeout=_PROCESS_TIMEOUT_SECONDS,
            check=False,
        )
    except (subprocess.TimeoutExpired, OSError) as error:
        raise CrossverError(f"the pattern could not be tried: {error}") from None
    if done.returncode > 0:
        raise CrossverError(f"the pattern could not be tried: {done.stderr.decode(errors='replace')[-300:]}")
    found: str | list[str | None] = _too_slow(SECONDS) if done.returncode else json.loads(done.stdout)
    if isinstance(found, str):
        raise InputError(found, parameter="pattern")
    return found


def _too_slow(seconds: float) -> str:
    return f"the pattern ran for over {seconds:g} s; anchor it, or remove a nested repeat"


def _search_with_limits(pattern: str, seconds: float, texts: Sequence[str]) -> str | list[str | None]:
    """Returns the first match in each text, or an error message if the pattern is invalid or exceeds a limit."""
    import regex

    deadline = time.process_time() + seconds
    _limit_memory()
    _lower_limit(resource.RLIMIT_CPU, int(deadline) + 2)
    _lower_limit(resource.RLIMIT_CORE, 0)
    try:
        compiled = regex.compile(pattern, regex.MULTILINE)
        found = (compiled.search(text, timeout=max(deadline - time.process_time(), 1e-6)) for text in texts)
        return [each[0][:_LONGEST_MATCH] if each else None for each in found]
    except TimeoutError:
        return _too_slow(seconds)
    except MemoryError:
        return f"the pattern needs over {_MAX_MEMORY >> 20} MiB; use + or * in place of large counts, and no recursion"
    except Exception as error:  # `regex` also raises several built-in errors for odd flags and escapes.
        return not_a_pattern(pattern, error)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _limit_memory() -> None:
    try:
        with open("/proc/self/statm") as sizes:
            _lower_limit(resource.RLIMIT_AS, int(sizes.read().split()[0]) * resource.getpagesize() + _MAX_MEMORY)
    except FileNotFoundError:
        # macOS has no /proc, and does not enforce that limit. A timer checks the process's size there.
        most = _peak_memory() + _MAX_MEMORY

        def check(*_: object) -> None:
            if _peak_memory() > most:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
                raise MemoryError

        signal.signal(signal.SIGVTALRM, check)
        signal.setitimer(signal.ITIMER_VIRTUAL, _MEMORY_POLL_SECONDS, _MEMORY_POLL_SECONDS)


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _lower_limit(kind: int, limit: int) -> None:
    _, hard = resource.getrlimit(kind)
    limit = limit if hard == resource.RLIM_INFINITY else min(limit, hard)
    resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    json.dump(_search_with_limits(*json.load(sys.stdin.buffer)), sys.stdout)
