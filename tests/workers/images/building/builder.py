"""A process that makes sure of a small image, and prints its progress. Usage: builder.py CACHE"""

import signal
import sys
import threading
from pathlib import Path

from crossver.domain.targets.sources import Source
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.cache.image_cache import ImageCache
from crossver_workers.sandbox.bubblewrap import Bubblewrap

SMALL = Source("small", "trixie", ("busybox",), {"gnu": "9", "busybox": "1"})

if __name__ == "__main__":
    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    cache = ImageCache(Path(sys.argv[1]), probe_in(Bubblewrap()), FolderStorage())
    built = cache.ensure(SMALL, lambda phrase: print(phrase, flush=True), threading.Event())
    print(built.path.joinpath("root").stat().st_uid, *built.image.targets)
