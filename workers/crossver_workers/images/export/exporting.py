"""Exports a target in two layers: its source's whole image, and what laying out the target changes in that."""

import io
import os
import re
import shlex
import tarfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import BinaryIO

import msgspec

from crossver.domain.errors import BuildError
from crossver.domain.targets.model import SLURM, Target
from crossver.domain.text.quoting import sized
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import StepError
from crossver_workers.images.backends.storage import Storage
from crossver_workers.images.building import environments, host
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.export import label
from crossver_workers.images.export.archive import Archive
from crossver_workers.images.export.layers import Contents, copy_changes
from crossver_workers.images.origins.oci import architecture
from crossver_workers.images.origins.streams import BadOriginError, CheckedStream, members

_REPOSITORY = "localhost/crossver-target"
_LONGEST_TAG = 128
_AS_IN_A_CELL = {"PATH": host.PATH, "LANG": "C.UTF-8", "TZ": "UTC"}
_SLURM_CONF = "/etc/slurm/slurm.conf"
_SMALLEST_CONF = b"ClusterName=crossver\nSlurmctldHost=localhost\n"


@dataclass(frozen=True, slots=True)
class Export:
    storage: Storage
    built: Built
    """The caller keeps this generation from being collected."""
    report: Callable[[str], None]
    stop: threading.Event

    def write(self, target: Target, file: BinaryIO) -> str:
        """Returns the name under which an engine loads the image. Only writing to the file raises OSError."""
        archive, whole, root = Archive(file), self.built.whole, self.built.root_of(target)
        with archive.layer() as layer:
            contents = self._copy(whole, Contents(), layer, "packing the image")
        with archive.layer() as layer:
            if root != whole:
                contents = self._copy(root, contents, layer, f"packing the layout of {target.implementation}")
            assignments = (word.partition("=") for word in shlex.split(contents.environment) if word != "export")
            variables = _AS_IN_A_CELL | {name: value for name, _, value in assignments}
            if target.implementation == SLURM:
                variables |= _add_slurm_conf(contents, layer)
        env = [f"{name}={value}" for name, value in variables.items()]
        seal = label.seal_of(archive.diff_ids, env)
        described = label.Label(target.implementation, environments.load(self.built.path), seal)
        created = self.built.published_at.strftime("%Y-%m-%dT%H:%M:%SZ")
        config = {
            "architecture": architecture(),
            "os": "linux",
            "created": created,
            "config": {"Env": env, "Cmd": ["/bin/sh"], "Labels": {label.NAME: msgspec.json.encode(described).decode()}},
            "history": [{"created": created, "created_by": each} for each in (target.source, str(target))],
        }
        name = f"{_REPOSITORY}:{re.sub(r'[^A-Za-z0-9_.-]', '-', target.selector)[:_LONGEST_TAG]}"
        archive.finish(name, config)
        return name

    def _copy(self, root: Root, below: Contents, layer: tarfile.TarFile, doing: str) -> Contents:
        """The storage packs the root into a pipe, so that no copy of it is ever in memory or in a temporary file."""
        (reader, writer), abandoned = os.pipe(), threading.Event()
        said: list[str] = []
        size = 0

        def pack() -> None:
            try:
                self.storage.pack(self.built.path, root, writer, said.append, abandoned)
            except (StepError, OSError) as error:
                raise BuildError(f"the image cannot be read: {'; '.join(said[-3:]) or error}") from None
            finally:
                os.close(writer)

        def count(chunk: bytes) -> None:
            nonlocal size
            if size >> 20 != (size := size + len(chunk)) >> 20:
                self.report(f"{doing}, {sized(size)} so far")

        with ThreadPoolExecutor(1) as packer, open(reader, "rb") as pipe:
            packing = packer.submit(pack)
            try:
                contents = copy_changes(members(CheckedStream(pipe, self.stop, count), layer=False), below, layer)
                packing.result()
                return contents
            except BadOriginError as error:
                # If the pipe ended early, the storage knows why.
                if not pipe.read(1):
                    packing.result()
                raise BuildError(f"the image cannot be read: its tar {error}") from None
            finally:
                abandoned.set()


def _add_slurm_conf(contents: Contents, layer: tarfile.TarFile) -> dict[str, str]:
    """Without a slurm.conf, Slurm's commands do not even print their version. Returns the variable that finds it."""
    if any(path.endswith(("/etc/slurm.conf", "/etc/slurm/slurm.conf")) for path in contents.facts):
        return {}
    member = tarfile.TarInfo(_SLURM_CONF[1:])
    member.size = len(_SMALLEST_CONF)
    layer.addfile(member, io.BytesIO(_SMALLEST_CONF))
    return {"SLURM_CONF": _SLURM_CONF}
