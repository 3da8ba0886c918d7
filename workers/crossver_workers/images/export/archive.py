"""Writes a tar that is both an OCI archive and the output of `docker save`, since older Dockers read only that."""

import gzip
import hashlib
import json
import os
import tarfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import IO, BinaryIO, cast

_OCI = "application/vnd.oci.image"
_CHUNK = 1 << 20
_FASTEST = 1


class _Digesting:
    """Passes on what is written to it, and keeps its digest and its size."""

    def __init__(self, write: Callable[[bytes], object]) -> None:
        self._write, self._hash, self._size = write, hashlib.sha256(), 0

    def write(self, chunk: bytes, /) -> int:
        self._write(chunk)
        self._hash.update(chunk)
        self._size += len(chunk)
        return len(chunk)

    def tell(self) -> int:
        return self._size

    @property
    def digest(self) -> str:
        return f"sha256:{self._hash.hexdigest()}"


class Archive:
    """The file must be empty and seekable, because a layer's name and size are known only once it is written."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._layers: list[dict[str, object]] = []
        self.diff_ids: list[str] = []
        self._add("oci-layout", {"imageLayoutVersion": "1.0.0"})

    @contextmanager
    def layer(self) -> Iterator[tarfile.TarFile]:
        start = self._file.tell()
        self._file.write(bytes(tarfile.BLOCKSIZE))
        packed = _Digesting(self._file.write)
        with gzip.GzipFile("", "wb", _FASTEST, cast(IO[bytes], packed), mtime=0) as packing:
            plain = _Digesting(packing.write)
            with tarfile.TarFile(
                fileobj=cast(IO[bytes], plain),
                mode="w",
                format=tarfile.GNU_FORMAT,
                encoding="utf-8",
                copybufsize=_CHUNK,
            ) as tar:
                yield tar
        self._pad()
        self._file.seek(start)
        self._file.write(_header(_blob(packed.digest), packed.tell()))
        self._file.seek(0, os.SEEK_END)
        self._layers.append({"mediaType": f"{_OCI}.layer.v1.tar+gzip", "digest": packed.digest, "size": packed.tell()})
        self.diff_ids.append(plain.digest)

    def finish(self, name: str, config: Mapping[str, object]) -> None:
        """Describes the layers as one image, which an engine loads under this name."""
        rootfs = {"type": "layers", "diff_ids": self.diff_ids}
        settings = self._add_blob("config", {**config, "rootfs": rootfs})
        manifest = {"mediaType": f"{_OCI}.manifest.v1+json", "config": settings, "layers": self._layers}
        names = {"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name}
        listed = self._add_blob("manifest", {"schemaVersion": 2, **manifest}) | {"annotations": names}
        self._add("index.json", {"schemaVersion": 2, "mediaType": f"{_OCI}.index.v1+json", "manifests": [listed]})
        first, *layers = (_blob(str(each["digest"])) for each in (settings, *self._layers))
        self._add("manifest.json", [{"Config": first, "RepoTags": [name], "Layers": layers}])
        self._file.write(bytes(2 * tarfile.BLOCKSIZE))

    def _add_blob(self, kind: str, document: object) -> dict[str, object]:
        text = json.dumps(document).encode()
        digest = f"sha256:{hashlib.sha256(text).hexdigest()}"
        self._add(_blob(digest), document)
        return {"mediaType": f"{_OCI}.{kind}.v1+json", "digest": digest, "size": len(text)}

    def _add(self, name: str, document: object) -> None:
        text = json.dumps(document).encode()
        self._file.write(_header(name, len(text)) + text)
        self._pad()

    def _pad(self) -> None:
        self._file.write(bytes(-self._file.tell() % tarfile.BLOCKSIZE))


def _blob(digest: str) -> str:
    return f"blobs/{digest.replace(':', '/')}"


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    # In this format the header stays one block long, even for a layer of over 8 GiB.
    return member.tobuf(tarfile.GNU_FORMAT)
