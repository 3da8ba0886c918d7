"""The settings that say who may use the service, and how much work they may queue."""

import logging
import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crossver.domain.errors import InputError
from crossver.domain.text.quoting import quoted
from crossver.settings import Settings, check_token

logger = logging.getLogger(__name__)

_QUEUE_LIMIT = 20_000
_SHORTEST_SAFE_TOKEN = 16


@dataclass(frozen=True, slots=True)
class Policy:
    token: str = field(default="", repr=False)
    private: bool = False
    hosts: frozenset[str] = frozenset({"localhost"})
    queue_limit: int = _QUEUE_LIMIT


def read_policy(settings: Settings, host: str, token: str) -> Policy:
    if settings.private.lower() not in ("", "0", "false", "no", "1", "true", "yes"):
        raise InputError(f"CROSSVER_PRIVATE is {quoted(settings.private)}; write 1 or 0")
    private = settings.private.lower() in ("1", "true", "yes")
    if private and not token:
        raise InputError("CROSSVER_PRIVATE puts reading behind CROSSVER_TOKEN, which is not set")
    check_token(token)
    if 0 < len(token) < _SHORTEST_SAFE_TOKEN:
        logger.warning('CROSSVER_TOKEN is short enough to be guessed; "openssl rand -hex 24" makes a safe one')
    limit = settings.queue_limit or str(_QUEUE_LIMIT)
    if not (limit.isascii() and limit.isdecimal() and len(limit) < 10):
        raise InputError(f"CROSSVER_QUEUE_LIMIT is {quoted(limit)}; write a number of cells")
    named = [host_name(name) for name in settings.hosts.replace(",", " ").split()]
    return Policy(
        token, private, frozenset({"localhost", os.uname().nodename.lower(), host.lower(), *named}), int(limit)
    )


def host_name(text: str) -> str:
    try:
        return (urlsplit(text if "://" in text else f"//{text}").hostname or "").removesuffix(".")
    except ValueError:
        return text
