"""The cells that every contender runs: `TOOL --garbage` on GNU and uutils, from three Debian suites."""

import json
import threading
from contextlib import closing
from pathlib import Path

from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.cache.image_cache import ImageCache, default_path
from crossver_workers.sandbox.bubblewrap import Bubblewrap

TOOLS = (
    *("cat", "chmod", "cp", "cut", "date", "df", "du", "head", "ln", "ls"),
    *("mkdir", "mv", "readlink", "rm", "sort", "stat", "tail", "touch", "uniq", "wc"),
)
SUITES = ("bookworm", "trixie", "forky")
IMPLEMENTATIONS = ("gnu", "uutils")
ROUND = len(TOOLS) * len(SUITES) * len(IMPLEMENTATIONS)
SCRIPT = '"$TOOL" --garbage'


def roots() -> list[Path]:
    """crossver's own, built if they are missing."""
    with closing(Bubblewrap()) as sandbox:
        cache, stop = ImageCache(default_path(), probe_in(sandbox), FolderStorage()), threading.Event()
        images = [cache.ensure(source, print, stop) for source in DEFAULT_SOURCES if source.name in SUITES]
    return [
        Path(str(built.root_of(target)))
        for built in images
        for target in built.image.targets
        if target.implementation in IMPLEMENTATIONS
    ]


def reproducer(cells: int) -> str:
    header = [
        f"targets = {json.dumps([f'{name}+{suite}' for suite in SUITES for name in IMPLEMENTATIONS])}",
        "[params]",
        f"TOOL = {json.dumps(TOOLS)}",
        f"ROUND = {json.dumps([str(number) for number in range(cells // ROUND)])}",
    ]
    return "#!/bin/sh\n" + "".join(f"# {line}\n" for line in ("/// crossver", *header, "///")) + f"{SCRIPT}\n"


def bare_arguments(cells: int, among: list[Path]) -> list[list[str]]:
    """Returns bubblewrap's arguments for each cell: new namespaces and a read-only root, but no id mapping or caps."""
    sandbox = ["--unshare-all", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp", "--chdir", "/tmp", "--clearenv"]
    return [
        ["--ro-bind", str(root), "/", *sandbox, "--setenv", "TOOL", tool, "/bin/sh", "-c", SCRIPT]
        for _ in range(cells // ROUND)
        for tool in TOOLS
        for root in among
    ]
