"""Finds what was edited in a reproducer between two of its runs."""

from crossver.domain.outcomes.normalise import as_text
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.text.word_diff import line_diff
from crossver.store import blobs
from crossver.store.database import Transaction
from crossver.store.reads import records


def edits_since(tx: Transaction, run: str, reproducer: Reproducer) -> dict[str, str]:
    """Returns a diff of each file that differs from what the run measured, by the file's name."""
    if not records.has_run(tx, run):
        return {}
    definitions = blobs.get_all(tx, records.run(tx, run).request.definitions, Reproducer).values()
    if not (earlier := next((each for each in definitions if each.id == reproducer.id), None)):
        return {}
    old, new = _files(earlier, reproducer.file_name), _files(reproducer, reproducer.file_name)
    return {
        name: line_diff(old.get(name, ""), new.get(name, ""))
        for name in new | old
        if old.get(name, "") != new.get(name, "")
    }


def _files(reproducer: Reproducer, script_name: str) -> dict[str, str]:
    includes = {include.path: as_text(include.content) for include in reproducer.script.includes}
    return {script_name: reproducer.text, **includes}
