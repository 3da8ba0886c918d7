"""Reads and writes a bundle's bytes: a label, JSON lines compressed with zstd, and a checksum.

`zstdcat` skips the label and the checksum.
"""

import hashlib
import io
import re
import struct
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, BinaryIO, TypeAlias
from uuid import UUID

import msgspec

from crossver.domain.compression import zstd
from crossver.domain.digests import Digest
from crossver.domain.text.quoting import printable, shortened

FORMAT = 2
"""The newest format. It adds redactions, and a bundle that has none is written in format 1 for older releases."""
MAX_EVENT_BYTES = 16 << 20
MAX_LINE_BYTES = 96 << 20
FREE_BYTES = 256 << 20
MAX_EXPANSION = 100
"""The lines may unpack to FREE_BYTES plus this many times the file's size. Real bundles stay under ten times."""

_CHUNK = 1 << 20
_MAX_WINDOW_LOG = 25
_SKIPPABLE = struct.pack("<I", 0x184D2A5C)
_LABEL = re.compile(re.escape(_SKIPPABLE) + rb"....crossver bundle ([0-9]{1,9})\n", re.DOTALL)
_LONGEST_LABEL = 64

_Count: TypeAlias = Annotated[int, msgspec.Meta(ge=1, lt=1 << 30)]


class BadBundleError(Exception):
    """A bundle is invalid. The message is a clause, which the caller puts after the file's name."""


class BlobLine(msgspec.Struct, tag="blob", tag_field="line"):
    digest: Digest
    zlib: bytes


class EventLine(msgspec.Struct, tag="event", tag_field="line"):
    id: UUID
    origin: UUID
    stream: str
    version: _Count
    type: str
    schema: _Count
    occurred_at: Annotated[datetime, msgspec.Meta(tz=True)]
    payload: msgspec.Raw
    checksum: str


Line: TypeAlias = BlobLine | EventLine

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Line)


def format_of(file: BinaryIO) -> int | None:
    """Returns the number of the file's format, or None if it does not start like a bundle."""
    file.seek(0)
    label = _LABEL.match(file.read(_LONGEST_LABEL))
    return int(label[1]) if label else None


def write(file: BinaryIO, lines: Iterable[Line], format: int = 1) -> None:
    checksum, packer, size, unpacked = hashlib.sha256(), zstd.ZstdCompressor(), 0, 0

    def put(content: bytes) -> int:
        checksum.update(content)
        return file.write(content)

    size += put(_skippable(b"crossver bundle %d\n" % format))
    for line in lines:
        text = _encoder.encode(line) + b"\n"
        unpacked += len(text)
        size += put(packer.compress(text))
    size += put(packer.flush())
    _check_expansion(unpacked, size)
    file.write(_skippable(checksum.digest()))


def check_checksum(file: BinaryIO) -> None:
    """Checks the file's label and its checksum, without unpacking it."""
    if not (format := format_of(file)):
        raise BadBundleError('it is not a bundle; "crossver events export" makes one')
    if format > FORMAT:
        raise BadBundleError(f"it has format {format}, and this crossver reads up to {FORMAT}; upgrade crossver")
    checksum = hashlib.sha256()
    left = file.seek(0, io.SEEK_END) - len(_skippable(checksum.digest()))
    file.seek(0)
    while left > 0 and (chunk := file.read(min(left, _CHUNK))):
        checksum.update(chunk)
        left -= len(chunk)
    if file.read() != _skippable(checksum.digest()):
        raise BadBundleError("it is cut short or was altered; copy or export it again")


def read(file: BinaryIO) -> Iterator[tuple[Line, int]]:
    """Yields each line with its length in bytes."""
    size, unpacked, number = file.seek(0, io.SEEK_END), 0, 0
    file.seek(0)
    try:
        with zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: _MAX_WINDOW_LOG}) as lines:
            while text := lines.readline(MAX_LINE_BYTES + 1):
                unpacked, number = unpacked + len(text), number + 1
                if len(text) > MAX_LINE_BYTES:
                    raise BadBundleError(f"line {number:,} is over {MAX_LINE_BYTES >> 20} MiB, which no export writes")
                _check_expansion(unpacked, size)
                yield _decoder.decode(text), len(text)
    except (zstd.ZstdError, EOFError) as error:
        raise BadBundleError(f"it cannot be unpacked ({error}); export it again") from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadBundleError(f"line {number:,} cannot be read ({error_text(error)}); export it again") from None


def error_text(error: Exception) -> str:
    """Returns an error's text, shortened and escaped, because it may quote the untrusted bundle."""
    return printable(shortened(str(error), 300))


def _check_expansion(unpacked: int, size: int) -> None:
    if unpacked > FREE_BYTES + MAX_EXPANSION * size:
        raise BadBundleError(f"it unpacks to over {FREE_BYTES >> 20} MiB and {MAX_EXPANSION} times its size")


def _skippable(content: bytes) -> bytes:
    return _SKIPPABLE + struct.pack("<I", len(content)) + content
