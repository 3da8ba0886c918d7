"""Delivers the messages in the outbox. Any number of beats may do so at once."""

import logging
import threading
from dataclasses import dataclass
from datetime import datetime, timedelta

from crossver.app.queries.changes import news_of
from crossver.app.schedules import rehearsals
from crossver.app.schedules.message import Message, message_of
from crossver.app.schedules.receivers import send
from crossver.domain.config.notify import Notify
from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import StoreUnavailableError
from crossver.store import codec, database
from crossver.store.database import Database
from crossver.store.reads import records
from crossver.store.work import outbox
from crossver.store.work.outbox import OutboxEntry

logger = logging.getLogger(__name__)

KEPT = timedelta(days=7)
FIRST_RETRY_SECONDS = 5
LONGEST_RETRY_SECONDS = 3600
# The lease is renewed for each receiver, and is much longer than Apprise's timeout.
_LEASE_SECONDS = 180


@dataclass(frozen=True, slots=True)
class DatedMessage:
    """A message that is not about a run, as the outbox holds it."""

    message: Message
    made_at: datetime


def deliver_due(store: Database, notify: Notify, stop: threading.Event | None = None) -> None:
    """Makes one attempt at each message that is due. Once `stop` is set, no further receiver is called."""
    stop = stop or threading.Event()
    with store.read() as tx:
        due = outbox.due(tx)
    for run in due:
        if stop.is_set():
            return
        with store.write() as tx:
            entry = outbox.claim(tx, run, _LEASE_SECONDS)
        if entry is None:
            continue
        try:
            _attempt(store, notify, entry, stop)
        except StoreUnavailableError:
            raise
        except Exception:
            # A message that fails must not hold up the others. It is due again when its lease lapses.
            logger.exception("%s: its message could not be made", _topic(entry))


def _attempt(store: Database, notify: Notify, entry: OutboxEntry, stop: threading.Event) -> None:
    if _is_old(store, entry):
        logger.warning("%s: its message is %d days old, and is dropped undelivered", _topic(entry), KEPT.days)
    elif not (message := _message(store, entry, notify.site)):
        logger.info("%s: its rehearsal found nothing new", _topic(entry))
    elif not notify.urls:
        logger.info("%s has news, but [notify] names no receiver", _topic(entry))
    elif not _send_to_all(store, notify, entry, message, stop):
        return
    with store.write() as tx:
        outbox.remove(tx, entry.run)


def _topic(entry: OutboxEntry) -> str:
    return "the configuration" if entry.message else f"run {entry.run}"


def _stored(entry: OutboxEntry) -> DatedMessage | None:
    return codec.from_json(entry.message, DatedMessage) if entry.message else None


def _is_old(store: Database, entry: OutboxEntry) -> bool:
    with store.read() as tx:
        if records.has_run(tx, entry.run):
            since = records.run(tx, entry.run).ended_at
        else:
            since = stored.made_at if (stored := _stored(entry)) else None
        return since is None or database.now(tx) - since >= KEPT


def _message(store: Database, entry: OutboxEntry, site: str) -> Message | None:
    if stored := _stored(entry):
        return stored.message
    news = news_of(store, entry.run)
    return rehearsals.message_of(store, news, site) if news.run.request.rehearsal else message_of(news, site)


def _send_to_all(store: Database, notify: Notify, entry: OutboxEntry, message: Message, stop: threading.Event) -> bool:
    urls = {digest_of(canonical([entry.run, url]))[:16]: url for url in notify.urls}
    delivered = set(entry.delivered)
    wait = min(FIRST_RETRY_SECONDS * 2 ** (entry.attempt - 1), LONGEST_RETRY_SECONDS)

    def postpone(seconds: float) -> bool:
        with store.write() as tx:
            return outbox.postpone(tx, entry, delivered, seconds)

    for number, (digest, url) in enumerate(urls.items(), 1):
        if digest in delivered or stop.is_set():
            continue
        # Progress is saved before each call. A crash then repeats at most one, and a beat whose lease has lapsed
        # sends nothing.
        if not postpone(_LEASE_SECONDS):
            return False
        receiver = f"receiver {number} ({url.partition(':')[0]})"
        if send(url, message):
            delivered.add(digest)
            logger.info("%s: message sent to %s", _topic(entry), receiver)
        else:
            logger.warning("%s: %s did not take the message; next attempt in %d s", _topic(entry), receiver, wait)
    if delivered.issuperset(urls):
        return True
    postpone(wait)
    return False
