"""Reads compressed files and tars as streams, and notices where they are cut or damaged."""

import bz2
import gzip
import lzma
import tarfile
import threading
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, Protocol, Self, cast

from crossver.domain.compression import zstd
from crossver.domain.errors import StoppedError

_CHUNK = 1 << 20
_CODECS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"BZh": bz2.open,
}
_CUT = "is cut short; copy or save it again"


class BadOriginError(Exception):
    """The message says what is wrong with an origin, as the end of a sentence that starts with its name."""


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class CheckedStream:
    """Raises read errors as BadOriginError, to tell them from errors in writing, and checks `stop` on each read."""

    def __init__(self, file: Readable, stop: threading.Event, tap: Callable[[bytes], None] | None = None) -> None:
        self._file = file
        self._stop = stop
        self._tap = tap

    def read(self, size: int = -1, /) -> bytes:
        raise_if_stopped(self._stop)
        try:
            chunk = self._file.read(size)
        except (EOFError, tarfile.ReadError):
            raise BadOriginError(_CUT) from None
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise damaged(str(error)) from None
        if self._tap:
            self._tap(chunk)
        return chunk

    def chunks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(_CHUNK), b"")

    def drain(self) -> None:
        """Reads to the end, because that is where a compressed file's checksum is."""
        for _ in self.chunks():
            pass


def raise_if_stopped(stop: threading.Event) -> None:
    if stop.is_set():
        raise StoppedError("the build was stopped")


def damaged(cause: str) -> BadOriginError:
    return BadOriginError(f"is damaged ({cause}); copy or save it again")


def opened(path: Path) -> IO[bytes]:
    try:
        # Opening a pipe would wait for a writer, and ignore `stop`.
        if path.is_fifo():
            raise BadOriginError("is a pipe; save it as a file")
        return path.open("rb")
    except OSError as error:
        raise BadOriginError(f"cannot be read: {error.strerror}; check the source's path") from None


def codec_of(file: IO[bytes]) -> Callable[[Readable], Readable] | None:
    """Detects the compression from the first bytes, because names and media types are often wrong."""
    start = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    if start[257:262] == b"ustar":
        return None
    return next((codec for magic, codec in _CODECS.items() if start.startswith(magic)), None)


class _Header(tarfile.TarInfo):
    """Raises on a truncated or damaged header, which tarfile would treat as the end of the archive."""

    may_lack_end = False

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__
            if kind == "EOFHeaderError" or (kind == "EmptyHeaderError" and cls.may_lack_end):
                raise
            if archive.offset == 0:
                raise BadOriginError("is not a tar, plain or packed by gzip, bzip2, xz or zstd") from None
            raise (damaged(str(error)) if kind == "InvalidHeaderError" else BadOriginError(_CUT)) from None


class _LayerHeader(_Header):
    # Some builders write no end mark. A layer's digest shows that it is whole.
    may_lack_end = True


def members(stream: CheckedStream, *, layer: bool) -> Iterator[tuple[tarfile.TarInfo, Readable | None]]:
    """Yields each member with its content, which must be read before the next member is."""
    header = _LayerHeader if layer else _Header
    try:
        with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r|", tarinfo=header, encoding="utf-8") as tar:
            for member in tar:
                yield member, tar.extractfile(member) if member.isreg() else None
    except tarfile.ReadError as error:
        if not (layer and str(error) == "empty file"):
            raise BadOriginError(_CUT) from None
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise damaged(str(error)) from None
    stream.drain()


def indexed(file: IO[bytes]) -> tarfile.TarFile:
    """Opens an uncompressed tar so that its members can be read in any order."""
    try:
        tar = tarfile.open(fileobj=file, mode="r:", tarinfo=_Header, encoding="utf-8")  # noqa: SIM115
        tar.getmembers()
    except tarfile.ReadError:
        raise BadOriginError(_CUT) from None
    except (tarfile.TarError, ValueError, RecursionError) as error:
        raise damaged(str(error)) from None
    return tar
