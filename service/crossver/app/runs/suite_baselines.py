"""What a suite's next outcome is compared with.

A run in which a cell was flaky gives no baseline. For a suite that would let one flaky check hide the others' changes
for good, or have the same change reported every night.
"""

from collections.abc import Collection, Sequence

from crossver.store.database import Transaction
from crossver.store.reads import history, records, retractions
from crossver.store.reads.records import Record


def with_suite_baselines(tx: Transaction, run: str, suites: Collection[str], usual: Sequence[Record]) -> list[Record]:
    """A suite's baseline is at least as new as its last change. Without either, it is its last outcome before `run`."""
    if not suites:
        return list(usual)
    found = {record.event.cell.key: record for record in usual}
    changes = (each.event for each in history.confirmed(tx) if each.event.cell.reproducer in suites)
    for key, outcome in {change.cell.key: change.after.outcome for change in changes}.items():
        record = records.outcome(tx, outcome)
        if not record.imported and (key not in found or found[key].occurred_at < record.occurred_at):
            found[key] = record
    retracted = retractions.by_outcome(tx, None)
    for record in reversed(records.latest_outcomes(tx, suites, records.run(tx, run).requested_at)):
        if record.event.behaviour and record.event.run != run and record.id not in retracted:
            found.setdefault(record.event.cell.key, record)
    return list(found.values())
