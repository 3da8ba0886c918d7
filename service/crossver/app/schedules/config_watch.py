"""Follows crossver.toml for beat, and tells the receivers when it breaks and when it is mended."""

import re
import secrets
from collections.abc import Callable

from crossver.app.schedules.message import Message
from crossver.app.schedules.notifications import DatedMessage
from crossver.domain.config.model import ConfigInForce
from crossver.domain.digests import digest_of
from crossver.domain.errors import InputError
from crossver.domain.text.chat_escape import chat_escape
from crossver.store import codec
from crossver.store.database import Database, now
from crossver.store.work import config_faults, outbox

_WIDTH = 1000


class ConfigWatch:
    def __init__(self, store: Database, read: Callable[[], ConfigInForce]) -> None:
        self._store, self._read = store, read
        self.current = read()
        self._recorded_as_faulty: bool | None = None

    def reload(self) -> None:
        """Raises the file's fault, if it has one."""
        before, self.current = self.current, self._read()
        faulty = bool(self.current.fault)
        # One reading is not enough, because an editor may empty or move the file for a moment as it saves.
        if faulty == bool(before.fault) and faulty != self._recorded_as_faulty:
            _record(self._store, self.current)
            self._recorded_as_faulty = faulty
        if faulty:
            raise InputError(f"{self.current.fault}; the last sound configuration stays in force")


def _record(store: Database, found: ConfigInForce) -> None:
    topic = f"config-{digest_of(found.path.encode())[:8]}-"
    with store.write() as tx:
        if config_faults.record(tx, found.path, faulty=bool(found.fault)):
            # A receiver that is down must not hear of the fault after it has heard of its end.
            outbox.remove_all(tx, topic)
            outbox.add(tx, topic + secrets.token_hex(4), codec.to_json(DatedMessage(_message(found), now(tx))))


def _message(found: ConfigInForce) -> Message:
    if not found.fault:
        schedules = ", ".join(schedule.name for schedule in found.config.schedules) or "none"
        body = f"{found.path} is sound again, and in force. Its schedules: {schedules}."
        return Message("crossver: the configuration is mended", chat_escape(body, _WIDTH), severe=False)
    # An error about a line may quote it, and the line may hold a secret. This text goes into the store.
    what = found.fault.removeprefix(found.path)
    line = re.match(r":(\d+):", what)
    fault = found.path + (f" has a mistake on line {line[1]}" if line else what.partition(";")[0])
    body = f"{chat_escape(fault, _WIDTH)}.\nThe last sound configuration stays in force. The log of beat says more."
    return Message("crossver: the configuration is faulty", body, severe=True)
