"""Taking reproducers from the store by name, as they were last run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crossver.app.queries.show import reproducer_named
from crossver.app.reproducers import loading
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.subjects import NameCheck
from crossver.store.database import Database
from crossver.store.reads import records


@dataclass(frozen=True, slots=True)
class Recalled:
    reproducers: Sequence[Reproducer]
    kept: bool


def recall(store: Database, names: Sequence[str], *, fit: bool = True) -> Recalled:
    """Returns each named reproducer as it was last run. Without `fit`, it refuses one that was fitted then."""
    with store.read() as tx:
        found = {
            reproducer.id: reproducer for reproducer in (reproducer_named(tx, name) for name in dict.fromkeys(names))
        }
        kept = {entry.kept for entry in records.registrations(tx, found).values()}
    if redacted := next((each.id for each in found.values() if each.redacted), None):
        raise InputError(f"{redacted} was redacted, so the record has no script to run; give its file or its text")
    if not fit and (fitted := next((each.id for each in found.values() if each.fitting), None)):
        raise InputError(f"{fitted} is recorded with a fitted cluster; for the plain one, give its script or its file")
    if len(kept) > 1:
        raise InputError("a one-off cannot share a run with other reproducers; keep it first, or run it alone")
    return Recalled(list(found.values()), all(kept))


def load_or_recall(
    store: Callable[[], Database], name: str, subject: str | None, check: NameCheck, *, fit: bool
) -> Recalled:
    """Loads a file, a folder or a catalogue entry. Only if there is none does it open the store to look there."""
    try:
        return Recalled(loading.load([name], subject, check, fit=fit), kept=True)
    except UnknownNameError as unknown:
        try:
            return recall(store(), [name], fit=fit)
        except UnknownNameError:
            raise unknown from None
