"""A run is abandoned if the command that was measuring it has gone without ending it. No worker can take its cells."""

import threading
import time
from datetime import timedelta

from crossver.domain.events import RunState
from crossver.store.database import Database, Transaction, now
from crossver.store.reads import records
from crossver.store.work import heartbeats
from crossver.store.work.heartbeats import Role

COMMAND_DIED = "its command died"

_POLL_SECONDS = 0.25


def needs_its_command(run: records.Run) -> bool:
    return run.state is RunState.RUNNING and not run.request.deadline and not run.imported


def is_abandoned(tx: Transaction, run: records.Run, silence: timedelta | None = None) -> bool:
    """Tells whether the run's command has been silent for this long, or else for as long as makes a worker dead."""
    seconds = silence.total_seconds() if silence else heartbeats.ALIVE_SECONDS
    return (
        needs_its_command(run)
        and (now(tx) - run.requested_at).total_seconds() > seconds
        and not _was_heard(tx, run.id, seconds)
    )


def advice_for(run: str) -> str:
    return (
        "nothing is measuring this run, because its command was killed, is paused or could not write to the store; "
        f'"crossver runs retry {run}" measures the rest'
    )


def wait_for_sign_of_life(store: Database, run: str, stop: threading.Event) -> None:
    """Returns once it is known whether the run is abandoned. Just after its command was killed, that is not known."""
    started = time.monotonic()
    while True:
        with store.read() as tx:
            found = records.run(tx, run)
            if (
                not needs_its_command(found)
                or is_abandoned(tx, found)
                or _was_heard(tx, run, time.monotonic() - started)
            ):
                return
        if stop.wait(_POLL_SECONDS):
            return


def _was_heard(tx: Transaction, run: str, seconds: float) -> bool:
    return any(heartbeat.name == run for heartbeat in heartbeats.alive(tx, Role.COMMAND, seconds))
