"""Writes the example reproducers that `crossver new` creates."""

from importlib.resources import files
from pathlib import Path

from crossver.domain.errors import InputError
from crossver.domain.targets.model import SUBJECTS, subject_name_fault
from crossver.domain.targets.subjects import refuse_an_implementation
from crossver.domain.text.quoting import printable, quoted


def write_starter(path: Path, subject: str) -> None:
    """Creates the file. It never overwrites one, and never follows a symbolic link."""
    content = _starter(subject)
    shown = printable(str(path))
    try:
        file = path.open("xb")
    except FileExistsError:
        raise InputError(f"{shown} is there already, and is left alone; name a new file") from None
    except FileNotFoundError:
        raise InputError(f"{shown}: there is no folder {printable(str(path.parent))}; make it first") from None
    except OSError as error:
        raise InputError(f"{shown}: cannot be made ({error.strerror})") from None
    try:
        with file:
            file.write(content)
    except OSError as error:
        path.unlink()
        raise InputError(f"{shown}: cannot be written ({error.strerror})") from None


def _starter(subject: str) -> bytes:
    refuse_an_implementation(subject)
    if subject not in SUBJECTS and (fault := subject_name_fault(subject)):
        raise InputError(f"the subject {quoted(subject)} {fault}")
    starter = files("crossver").joinpath("starters", f"{subject if subject in SUBJECTS else 'other'}.sh")
    return starter.read_bytes().replace(b"SUBJECT", subject.encode())
