"""A process that builds an OCI archive with a setup that never ends. Usage: engine_builder.py RUNTIME CACHE ARCHIVE"""

import sys
import threading
from pathlib import Path

from crossver.domain.targets.sources import Source
from crossver_workers import runtimes
from crossver_workers.image_probe import probe_in
from crossver_workers.images.cache.image_cache import ImageCache

if __name__ == "__main__":
    runtime = runtimes.named(sys.argv[1])
    cache = ImageCache(Path(sys.argv[2]), probe_in(runtime.sandbox), runtime.storage)
    source = Source("endless", image=f"oci-archive:{sys.argv[3]}", setup="echo under way; sleep 600")
    cache.ensure(source, lambda _: None, threading.Event())
