import os
import tarfile
import threading
from pathlib import Path

from crossver.domain.errors import BuildError, StoppedError
from crossver.domain.targets.sources import Source
from crossver_workers.images.origins import flatten


class Flattened:
    """An origin, flattened into a folder of its own."""

    def __init__(self, place: Path, stop=None, **origin):
        self.path = place / "job" / "root.tar"
        self.path.parent.mkdir(exist_ok=True)
        self.log = []
        try:
            self.origin = flatten(Source("site", **origin), self.path, self.log.append, stop or threading.Event())
        except (BuildError, StoppedError):
            assert os.listdir(self.path.parent) == []
            raise
        assert os.listdir(self.path.parent) == ["root.tar"]
        with tarfile.open(self.path) as tar:
            self.members = {member.name: member for member in tar}
            self.files = {each.name: tar.extractfile(each).read() for each in tar if each.isreg() or each.islnk()}
        self.network = [self.files.pop(f"etc/{name}") for name in ("hostname", "hosts", "resolv.conf")]
