"""Names one build's images and containers. The build's id is saved in its folder before any of them is created."""

import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = "localhost/crossver-build"
LABEL = "crossver.build"
_NOTE = "engine-build"


@dataclass(frozen=True, slots=True)
class Names:
    """Names identify a build's images. Labels cannot, because an image that a user derives from one inherits them."""

    build: str

    def tag(self, part: str) -> str:
        return f"{REPOSITORY}:{self.build}-{part}"

    def container(self, part: str) -> str:
        return f"crossver-build-{self.build}-{part}"


def note_in(folder: Path) -> Names:
    names = Names(secrets.token_hex(8))
    with (folder / _NOTE).open("x", encoding="ascii") as file:
        file.write(names.build)
        file.flush()
        os.fsync(file.fileno())
    return names


def noted_in(folder: Path) -> Names | None:
    try:
        build = (folder / _NOTE).read_text(encoding="ascii", errors="replace")
    except FileNotFoundError:
        return None
    return Names(build) if re.fullmatch(r"[0-9a-f]{16}", build) else None


def bare(image_id: str) -> str:
    return image_id.removeprefix("sha256:")
