"""Empty stores. Copying one takes a fraction of the time that its migrations do."""

from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

from crossver.store import tables
from crossver.store.schema import open_store


def new_store(file):
    """Opens `file` as it is if a test has already put a store there."""
    if file.exists():
        return open_store(file)
    file.write_bytes(_migrated())
    return open_copy(file)


def open_copy(place):
    """Gives the copy an id of its own, as the migrations would have, so that stores can swap bundles."""
    store = open_store(place)
    with store.write() as tx:
        tx.execute(tables.head.update().values(store=uuid4()))
    return store


@cache
def _migrated():
    with TemporaryDirectory() as folder:
        file = Path(folder, "store.db")
        open_store(file).close()
        return file.read_bytes()
