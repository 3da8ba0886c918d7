"""Stores each root as a folder inside its generation, owned by the id range."""

import os
import shutil
import threading
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver_workers.id_mapping import id_range
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.cache.generations import Built


class FolderStorage:
    """The build code is imported late, because most commands only look images up and must start quickly."""

    @property
    def name(self) -> str:
        ids = id_range()
        return f"ids-{ids.uid}-{ids.gid}"

    def holds(self, root: Root) -> bool:
        return isinstance(root, Path) and root.is_dir()

    def build(self, context: BuildContext) -> Built:
        from crossver_workers.images.backends.folder.builder import FolderBuilder
        from crossver_workers.images.building import build

        return build.build(context, FolderBuilder(context))

    def clear(self, folder: Path, lock: int) -> None:
        """Deletes from inside a user namespace, because an ordinary user cannot delete what the id range owns."""
        from crossver_workers.images import origins
        from crossver_workers.images.backends.folder.namespace import Namespace

        origins.clear_remains(folder)
        # The range's root cannot delete what the build wrote as this user, so that goes first.
        for entry in folder.iterdir():
            if entry.lstat().st_uid == os.geteuid():
                shutil.rmtree(entry, ignore_errors=True)
        if any(folder.iterdir()):
            folder.chmod(0o777)
            output: list[str] = []
            delete = ["find", ".", "-xdev", "-mindepth", "1", "-delete"]
            if Namespace(id_range(), folder, lock).run(delete, output.append, threading.Event()):
                raise BuildError(f"{folder} cannot be removed: {'; '.join(output[:3])}")
        folder.rmdir()
