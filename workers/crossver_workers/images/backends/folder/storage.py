"""Stores each root as a folder inside its generation, owned by the id range."""

import fcntl
import os
import shutil
import threading
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver_workers.id_mapping import id_range
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import OnLine, StepError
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

    def pack(self, generation: Path, root: Root, pipe: int, on_line: OnLine, stop: threading.Event) -> None:
        """Reads from inside a user namespace, because an ordinary user cannot read all that the id range owns."""
        from crossver_workers.images.backends.folder.builder import FIRST_SPARE_DESCRIPTOR
        from crossver_workers.images.backends.folder.namespace import Namespace

        assert isinstance(root, Path)
        script = Path(__file__).with_name("trees.sh").read_text(encoding="utf-8")
        # tar opens the pipe again, as a different user.
        os.fchmod(pipe, 0o666)
        with open(fcntl.fcntl(pipe, fcntl.F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR), "wb") as inherited:
            argv = ["sh", "-c", script, "trees.sh", "send", f"/proc/self/fd/{inherited.fileno()}"]
            if code := Namespace(id_range(), root, inherited.fileno()).run(argv, on_line, stop):
                raise StepError(code)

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
