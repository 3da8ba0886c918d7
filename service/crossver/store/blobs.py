"""Stores the content that events refer to by digest. Each blob is compressed, and stored only once."""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from cachetools import LRUCache
from sqlalchemy import Executable, bindparam, select

from crossver.domain import caches
from crossver.domain.digests import Digest, digest_of
from crossver.domain.errors import StoreError
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import Observation
from crossver.domain.plans import Plan
from crossver.domain.reproducers.model import Reproducer
from crossver.domain.targets.sources import Image
from crossver.store import codec
from crossver.store.database import Transaction, upsert
from crossver.store.tables import blobs

Storable = Behaviour | Observation | Reproducer | Image | Plan
S = TypeVar("S", bound=Storable)

MAX_BLOB_BYTES = 64 << 20
"""Importing a bundle refuses any blob that is larger than this."""

_CACHED_BYTES = 48 << 20
_BATCH_SIZE = 500
_SELECT_BY_DIGESTS = select(blobs).where(blobs.c.digest.in_(bindparam("digests", expanding=True)))

# A digest always identifies the same value, in any store, so this cache cannot go stale.
_decoded: LRUCache[tuple[Digest, type], tuple[Any, int]] = LRUCache(_CACHED_BYTES, getsizeof=lambda entry: entry[1])
_decoded_lock = caches.lock_for(_decoded)


class Blob:
    """A value ready to be stored. Make it before the transaction, so that other writers do not wait for zlib."""

    def __init__(self, value: Storable) -> None:
        content = value.content if isinstance(value, Behaviour) else codec.pack(value)
        self.size = len(content)
        self.digest = digest_of(content)
        self.compressed = zlib.compress(content)


@cache
def _insert(dialect: str) -> Executable:
    return upsert(dialect, blobs).on_conflict_do_nothing()


def put(tx: Transaction, *new: Blob) -> None:
    put_compressed(tx, {blob.digest: blob.compressed for blob in new})


def put_compressed(tx: Transaction, new: Mapping[Digest, bytes]) -> None:
    if new:
        tx.execute(_insert(tx.dialect.name), [{"digest": digest, "compressed": new[digest]} for digest in new])


def get(tx: Transaction, digest: Digest, kind: type[S]) -> S:
    return get_all(tx, [digest], kind)[digest]


def get_all(tx: Transaction, digests: Iterable[Digest], kind: type[S]) -> dict[Digest, S]:
    wanted = set(digests)
    with _decoded_lock:
        found: dict[Digest, S] = {digest: _decoded[digest, kind][0] for digest in wanted if (digest, kind) in _decoded}
    missing = list(wanted - found.keys())
    for start in range(0, len(missing), _BATCH_SIZE):
        for digest, compressed in tx.execute(_SELECT_BY_DIGESTS, {"digests": missing[start : start + _BATCH_SIZE]}):
            content = content_of(digest, compressed)
            found[digest] = decode(content, kind)
            if len(content) < _CACHED_BYTES:
                with _decoded_lock:
                    _decoded[digest, kind] = found[digest], len(content)
    for digest in wanted - found.keys():
        raise StoreError(f'blob {digest} is missing from the store; "crossver events verify" lists the damage')
    return found


def decode(content: bytes, kind: type[S]) -> S:
    return codec.from_json(content, kind) if kind is Behaviour else codec.unpack(content, kind)


def every(tx: Transaction) -> Iterator[tuple[Digest, bytes]]:
    """Yields the digest and compressed content of every blob, holding only a few in memory at a time."""
    for row in tx.execute(select(blobs).order_by(blobs.c.digest), execution_options={"yield_per": 20}):
        yield row.digest, row.compressed


def content_of(digest: Digest, compressed: bytes) -> bytes:
    try:
        content = zlib.decompress(compressed)
    except (zlib.error, TypeError):
        content = None
    if content is None or digest_of(content) != digest:
        raise StoreError(f"blob {digest} was altered: its content has another digest")
    return content
