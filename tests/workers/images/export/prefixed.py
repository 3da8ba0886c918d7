"""A small source whose export has all that an export can: a prefix, an ENV, a layout, owners and private files."""

from pathlib import Path

from crossver_workers.images import recipe
from tests.workers.images.archives import PATH, busybox_image, file, folder, hardlink

GREETING = 'it\'s "two"\nlines $HOME'
_LIBRARIES = ("libselinux.so.1", "libpcre2-8.so.0", "libacl.so.1", "libattr.so.1", "libgmp.so.10")


def prefixed_image(path: Path, default_images) -> Path:
    """BusyBox is the system's, and bookworm's GNU coreutils are under /opt/gnu."""
    root = next(built.whole for built in default_images if built.image.source == "bookworm")
    tools = [root / "usr/bin" / name for name in recipe.coreutils_names()]
    libraries = [next((root / "usr/lib").glob(f"*/{name}")) for name in _LIBRARIES]
    added = [
        *(file(f"opt/gnu/bin/{tool.name}", tool.read_bytes(), 0o755) for tool in tools if tool.is_file()),
        *(file(f"lib/{library.name}", library.read_bytes(), 0o755) for library in libraries),
        file("opt/gnu/bin/greet", '#!/bin/sh\necho "$GREETING"\n', 0o755),
        file("opt/gnu/conda-meta/coreutils-9.1-0.json"),
        folder("private", 0o700, uid=7, gid=8),
        file("private/é: a 'name'", "secret", 0o600, uid=9, gid=10),
        hardlink("private/twin", "private/é: a 'name'"),
        file("etc/munge/munge.key", "the key of munge"),
    ]
    return busybox_image(path, default_images, added, env=(PATH, f"GREETING={GREETING}"))
