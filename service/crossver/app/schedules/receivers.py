"""Sending through Apprise, which is imported only when a receiver is configured: it takes a second to load."""

import logging
from functools import lru_cache
from typing import TYPE_CHECKING

from crossver.app.schedules.message import Message

if TYPE_CHECKING:
    from apprise import NotifyBase

# These log the addresses that they call, and a webhook's address is its secret.
_SILENCED_LOGGERS = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")


@lru_cache(maxsize=256)
def is_usable(url: str) -> bool:
    """The result is cached, since beat reads its configuration again every few seconds."""
    try:
        return _service(url) is not None
    except Exception:
        return False


def send(url: str, message: Message) -> bool:
    """Returns whether the receiver took the message. Exceptions are swallowed, since their text may hold the URL."""
    from apprise import Apprise, NotifyFormat, NotifyType, OverflowMode

    try:
        if (service := _service(url)) is None:
            return False
        if "overflow=" not in url:
            # Unless it is truncated, a message that is too long for its receiver would be refused at every attempt.
            service.overflow_mode = OverflowMode.TRUNCATE
        kind = NotifyType.FAILURE if message.severe else NotifyType.WARNING
        return bool(Apprise(service).notify(message.body, message.title, kind, body_format=NotifyFormat.TEXT))
    except Exception:
        return False


def _service(url: str) -> "NotifyBase | None":
    from apprise import Apprise

    for name in _SILENCED_LOGGERS:
        logger = logging.getLogger(name)
        # The level silences its children; the flag holds even while Apprise lowers the level to capture its own log.
        logger.setLevel(logging.CRITICAL + 1)
        logger.disabled = True
    return Apprise.instantiate(url)
