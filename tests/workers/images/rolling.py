"""A source that builds in a moment, and moves on as a rolling suite does: from one real BusyBox to the next.

As a program, it rebuilds that source and kills itself at one step. Usage: rolling.py STEP DELAY
"""

import io
import os
import shutil
import signal
import sys
import tarfile
import threading
from datetime import UTC, datetime
from itertools import count

from crossver.config import sources_of
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.settings import read_settings
from crossver_workers.runner import LocalRunner
from tests.support.commands import Crossver
from tests.workers.images.archives import busybox_layer, tar_of

OLD, NEW = "busybox@1.35.0", "busybox@1.37.0"
NO_DEFAULTS = "".join(f'[[source]]\nname = "{source.name}"\nretired = true\n' for source in DEFAULT_SOURCES)


class Rolling:
    def __init__(self, folder, default_images):
        self._images = default_images
        self.folder, self.root, self.cache = folder, folder / "rootfs", folder / "cache"
        self.config = folder / "crossver.toml"
        self.config.write_text(f'{NO_DEFAULTS}[[source]]\nname = "rolling"\nrootfs = "rootfs"\ntargets = "busybox"\n')
        self.root.mkdir()
        self.hold("bookworm")
        self.crossver = self.home("first")
        self.settings = read_settings(self.crossver.env)

    def home(self, name):
        """Another store, on the same cache and configuration."""
        (self.folder / name).mkdir()
        return Crossver(self.folder / name, CROSSVER_CACHE=str(self.cache), CROSSVER_CONFIG=str(self.config))

    def hold(self, suite):
        """Unseen by the cache, like a change on a mirror."""
        was = self.root.stat()
        for entry in self.root.iterdir():
            entry.unlink() if entry.is_symlink() else shutil.rmtree(entry)
        with tarfile.open(fileobj=io.BytesIO(tar_of(busybox_layer(self._images, suite)))) as tar:
            tar.extraction_filter = lambda member, path: member
            tar.extractall(self.root)
        os.utime(self.root, ns=(was.st_atime_ns, was.st_mtime_ns))

    def declare(self, toml):
        self.config.write_text(self.config.read_text() + toml)

    def kept(self):
        return sorted(path.name for path in self.cache.glob("*/rolling-*/*/") if path.is_dir() and path.name != "pins")


if __name__ == "__main__":
    settings, steps = read_settings(), count()

    def report(phrase):
        print(phrase, flush=True)
        if next(steps) == int(sys.argv[1]):
            if not float(sys.argv[2]):
                os.kill(os.getpid(), signal.SIGKILL)
            threading.Timer(float(sys.argv[2]), os.kill, (os.getpid(), signal.SIGKILL)).start()

    LocalRunner(settings.cache).refresh(sources_of(settings)[0], report, threading.Event(), datetime.now(UTC))
