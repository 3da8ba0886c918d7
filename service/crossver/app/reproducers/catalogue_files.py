"""Finds the catalogue's scripts, which lie in catalogue/SUBJECT/TOPIC/. An entry's id leaves both folders out."""

from pathlib import Path

from crossver.domain.targets.model import SUBJECTS

CATALOGUE = "catalogue"
FOLDER = Path(__file__).resolve().parents[2] / CATALOGUE

_TOPIC_DEPTH = 2


def scripts(folder: Path = FOLDER) -> list[Path]:
    """Lists the scripts of every topic in the catalogue, or in one subject's folder of it, sorted by file name."""
    depth = _depth(folder)
    found = () if depth is None else folder.glob("*/" * (_TOPIC_DEPTH - depth) + "[!.]*.sh")
    return sorted(found, key=lambda script: script.name)


def is_topic(folder: Path) -> bool:
    return _depth(folder) == _TOPIC_DEPTH


def _depth(folder: Path) -> int | None:
    """Counts the levels from the catalogue down to this folder, or returns None for a folder outside it.

    It goes by the folders' names, so that a checkout's entries keep their ids under a crossver installed elsewhere.
    """
    match folder.resolve().parts:
        case (*_, "crossver", "catalogue"):
            return 0
        case (*_, "crossver", "catalogue", subject) if subject in SUBJECTS:
            return 1
        case (*_, "crossver", "catalogue", subject, _) if subject in SUBJECTS:
            return _TOPIC_DEPTH
    return None
