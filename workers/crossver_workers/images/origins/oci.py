"""Reads an image from an OCI layout, in a folder or a tar, or from the output of `docker save`."""

import hashlib
import os
import posixpath
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

import msgspec

from crossver.domain.text.quoting import quoted
from crossver_workers.images.export import label
from crossver_workers.images.origins.streams import (
    BadOriginError,
    CheckedStream,
    codec_of,
    damaged,
    indexed,
    members,
    opened,
)
from crossver_workers.images.origins.tree import FileTree

_T = TypeVar("_T")
_Files: TypeAlias = Callable[[str], IO[bytes] | None]

_DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64", "armv7l": "arm", "i686": "386", "loongarch64": "loong64"}
_LARGEST_DOCUMENT = 16 << 20
_MAX_MANIFESTS = 1000
_SIGNED_IMAGE = "io.containerd.manifest.subject"
"""`docker save` lists an image's signatures and attestations beside it, with this annotation and no platform."""


class _Platform(msgspec.Struct):
    os: str = ""
    architecture: str = ""

    def __str__(self) -> str:
        return f"{self.os or 'linux'}/{self.architecture or architecture()}"


class _Descriptor(msgspec.Struct, rename="camel"):
    digest: str
    media_type: str = ""
    platform: _Platform | None = None
    annotations: dict[str, str] | None = None


class _Manifest(msgspec.Struct):
    """Holds either a manifest or an index of manifests."""

    manifests: list[_Descriptor] | None = None
    config: _Descriptor | None = None
    layers: list[_Descriptor] | None = None


class _Saved(msgspec.Struct, rename="pascal"):
    config: str
    layers: list[str] | None = None


class _Settings(msgspec.Struct, rename="pascal"):
    env: list[str] | None = None
    labels: dict[str, str] | None = None


class _Rootfs(msgspec.Struct):
    diff_ids: list[str] | None = None


class _Config(_Platform):
    config: _Settings | None = None
    rootfs: _Rootfs | None = None


@dataclass(frozen=True, slots=True)
class _Layer:
    name: str
    digest: str
    digest_is_unpacked: bool


def architecture() -> str:
    """Returns this machine's architecture by the name that OCI images use."""
    machine = os.uname().machine
    return _ARCHITECTURES.get(machine, machine)


def read(path: Path, tree: FileTree, scratch: Path, stop: threading.Event) -> tuple[dict[str, str], label.Label | None]:
    """Applies the image's layers to the tree. Returns its environment, and its label if crossver exported it."""
    with _files_of(path, scratch, stop) as files:
        # The contents decide the format, not the source's prefix, because docker's newer archives are both.
        if _holds(files, "index.json"):
            config, layers = _oci_image(files)
        elif _holds(files, "manifest.json"):
            config, layers = _docker_image(files)
        else:
            raise BadOriginError(
                "is not an image: it has no index.json or manifest.json; give a root file system as rootfs"
            )
        if str(config) != str(_Platform()):
            raise _foreign([str(config)])
        exported = _label_of(config)
        for layer in layers[:1] if exported else layers:
            _apply_layer(layer, files, tree, stop)
    settings = (config.config and config.config.env) or []
    return {name: value for name, _, value in (each.partition("=") for each in settings) if name}, exported


def _label_of(config: _Config) -> label.Label | None:
    if not config.config or not (text := (config.config.labels or {}).get(label.NAME)):
        return None
    try:
        found = msgspec.json.decode(text, type=label.Label)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadOriginError(
            f"has a label {label.NAME} that cannot be understood ({error}); export it with this version of crossver"
        ) from None
    seal = label.seal_of((config.rootfs and config.rootfs.diff_ids) or [], config.config.env or [])
    return found if found.seal == seal else None


@contextmanager
def _files_of(path: Path, scratch: Path, stop: threading.Event) -> Iterator[_Files]:
    if path.is_dir():
        yield lambda name: opened(path / name) if os.path.isfile(path / name) else None
        return
    with ExitStack() as stack:
        file = stack.enter_context(opened(path))
        if codec := codec_of(file):
            packed, file = CheckedStream(codec(file), stop), stack.enter_context(tempfile.TemporaryFile(dir=scratch))
            file.writelines(packed.chunks())
            file.seek(0)
        tar = stack.enter_context(indexed(file))
        by_name = {posixpath.normpath(member.name): member for member in tar}

        def member_file(name: str) -> IO[bytes] | None:
            # docker saves a repeated layer as a link, which tarfile follows within the archive.
            try:
                return tar.extractfile(by_name[name])
            except (KeyError, RecursionError):
                return None

        yield member_file


def _holds(files: _Files, name: str) -> bool:
    if file := files(name):
        file.close()
    return file is not None


def _open(files: _Files, name: str) -> IO[bytes]:
    inside = posixpath.normpath(f"/{name}").lstrip("/")
    if not (file := files(inside)):
        raise BadOriginError(f"lacks its part {quoted(name, 100)}; copy or save it again")
    return file


def _document(files: _Files, name: str, shape: type[_T], digest: str | None = None) -> _T:
    with _open(files, name) as file:
        text = file.read(_LARGEST_DOCUMENT)
    if digest:
        _check(name, digest, hashlib.new(_algorithm(digest), text).hexdigest())
    try:
        return msgspec.json.decode(text, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadOriginError(f"is not an image: {quoted(name, 100)} cannot be understood ({error})") from None


def _algorithm(digest: str) -> str:
    if not _DIGEST.fullmatch(digest):
        raise BadOriginError(f"is not an image: {quoted(digest)} is no digest")
    return digest.partition(":")[0]


def _blob(digest: str) -> str:
    return f"blobs/{_algorithm(digest)}/{digest.partition(':')[2]}"


def _check(name: str, digest: str, found: str) -> None:
    if digest.partition(":")[2] != found:
        raise damaged(f"{quoted(name, 100)} does not match its digest")


def _oci_image(files: _Files) -> tuple[_Config, list[_Layer]]:
    listed = _document(files, "index.json", _Manifest).manifests or []
    waiting = [each for each in listed if _SIGNED_IMAGE not in (each.annotations or ())]
    images: dict[str, _Manifest] = {}
    others: list[str] = []
    for _ in range(_MAX_MANIFESTS):
        others += [str(each.platform) for each in waiting if each.platform]
        waiting = [each for each in waiting if str(each.platform or _Platform()) == str(_Platform())]
        if not waiting:
            break
        entry = waiting.pop(0)
        manifest = _document(files, _blob(entry.digest), _Manifest, entry.digest)
        if manifest.config:
            images[manifest.config.digest] = manifest
        # An index below the top lists one image's platforms, and the plainest variant of each first.
        below = manifest.manifests or []
        others += [str(each.platform) for each in below if each.platform]
        waiting += [each for each in below if str(each.platform or _Platform()) == str(_Platform())][:1]
    if not images and others:
        raise _foreign(others)
    digest, manifest = _only(list(images.items()))
    if odd := next((each for each in manifest.layers or [] if not _is_tar(each.media_type)), None):
        raise BadOriginError(
            f"has a layer of the type {quoted(odd.media_type)}, which is no tar; export its files as one"
        )
    layers = [_Layer(_blob(each.digest), each.digest, digest_is_unpacked=False) for each in manifest.layers or []]
    return _document(files, _blob(digest), _Config, digest), layers


def _is_tar(media_type: str) -> bool:
    return not media_type or (".tar" in media_type and not media_type.endswith("+encrypted"))


def _docker_image(files: _Files) -> tuple[_Config, list[_Layer]]:
    saved = _only(_document(files, "manifest.json", list[_Saved]))
    named = re.search(r"[0-9a-f]{64}(?=(\.json)?$)", saved.config)
    config = _document(files, saved.config, _Config, f"sha256:{named[0]}" if named else None)
    names, digests = saved.layers or [], (config.rootfs and config.rootfs.diff_ids) or []
    if len(names) != len(digests):
        raise damaged(f"it has {len(names)} layers, and digests for {len(digests)}")
    return config, [_Layer(name, digest, digest_is_unpacked=True) for name, digest in zip(names, digests, strict=True)]


def _only(images: list[_T]) -> _T:
    if len(images) != 1:
        raise BadOriginError(f"holds {len(images)} images; save the one that is meant by itself")
    return images[0]


def _foreign(platforms: list[str]) -> BadOriginError:
    # Signatures and attestations are listed as images of no platform.
    named = ", ".join(sorted({each for each in platforms if "unknown" not in each} or set(platforms)))
    return BadOriginError(f"is for {named}, and this machine runs {_Platform()}; get the image for that")


def _apply_layer(layer: _Layer, files: _Files, tree: FileTree, stop: threading.Event) -> None:
    digest = hashlib.new(_algorithm(layer.digest))
    tree.start_layer()
    with _open(files, layer.name) as file:
        codec = codec_of(file)
        packed = CheckedStream(file, stop, None if layer.digest_is_unpacked else digest.update)
        plain = CheckedStream(
            codec(packed) if codec else packed, stop, digest.update if layer.digest_is_unpacked else None
        )
        try:
            for member, content in members(plain, layer=True):
                tree.add(member, content)
        except BadOriginError as error:
            raise BadOriginError(f"has a layer, {quoted(layer.name, 30)}, that {error}") from None
        packed.drain()
    _check(layer.name, layer.digest, digest.hexdigest())
