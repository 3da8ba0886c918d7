"""Turns an image's root into a disk for a virtual machine. It lies in the root's generation, and goes with it."""

import os
import tarfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event

from crossver.domain.errors import BuildError, SandboxError
from crossver_workers import erofs
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.storage import Storage
from crossver_workers.made_once import made_once


def disk_of(storage: Storage, root: Root, stop: Event) -> Path:
    if isinstance(root, Path) and root.is_file():
        return root
    generation = root.parent if isinstance(root, Path) else root.generation
    name = root.name if isinstance(root, Path) else root.id
    if not generation or not storage.holds(root):
        raise SandboxError(f"the sandbox cannot start: there is no image {root if isinstance(root, Path) else name}")
    return made_once(generation / "disks" / f"{name}.erofs", partial(_convert, storage, generation, root, stop), stop)


def _convert(storage: Storage, generation: Path, root: Root, stop: Event, disk: Path) -> None:
    said: list[str] = []

    def pack(pipe: int) -> None:
        try:
            storage.pack(generation, root, pipe, said.append, stop)
        finally:
            os.close(pipe)

    tar, pipe = os.pipe()
    with disk.open("wb") as file, ThreadPoolExecutor(1) as pool, open(tar, "rb") as stream:
        packing, writer = pool.submit(pack, pipe), erofs.Writer(file)
        try:
            try:
                writer.add_tar(stream)
            except tarfile.TarError:
                # A tar that was cut short is explained by what packed it.
                stream.close()
                packing.result()
                raise
            stream.read()
            packing.result()
        except (BuildError, tarfile.TarError) as error:
            raise SandboxError(f"the image cannot be made into a disk: {'; '.join(said[-3:]) or error}") from None
        writer.finish()
        os.fsync(file.fileno())
