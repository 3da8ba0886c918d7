"""The example reproducers that `crossver new` writes, and that the form for asking offers."""

import re
from importlib.resources import files
from pathlib import Path

from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.targets.model import COREUTILS, SLURM, SUBJECTS, subject_name_fault
from crossver.domain.targets.subjects import refuse_an_implementation
from crossver.domain.text.quoting import printable, quoted

STARTERS = {"pytest": SLURM, "bats": COREUTILS, "spank": SLURM}
"""These starters are for a kind of project. Each has the subject that it gets if none is named."""


def write_starter(path: Path, subject: str, starter: str | None = None) -> None:
    """Creates the file. It never overwrites one, and never follows a symbolic link."""
    content = _starter(subject, starter)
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


def example_script(name: str) -> str:
    """Returns a starter without the comments in its header, which are about files and commands."""
    if name not in (known := ("batch", *SUBJECTS)):
        raise UnknownNameError(f"there is no example {quoted(name)}; there are {', '.join(known)}")
    return re.sub(r"(?m)^#( #.*)?\n", "", _read(name).decode())


def _starter(subject: str, starter: str | None) -> bytes:
    refuse_an_implementation(subject)
    if subject not in SUBJECTS and (fault := subject_name_fault(subject)):
        raise InputError(f"the subject {quoted(subject)} {fault}")
    if starter == "spank" and subject != SLURM:
        raise InputError(f"a SPANK plugin is for Slurm, and not for {quoted(subject)}; leave --subject out")
    return _read(starter or (subject if subject in SUBJECTS else "other")).replace(b"SUBJECT", subject.encode())


def _read(name: str) -> bytes:
    return files("crossver").joinpath("starters", f"{name}.sh").read_bytes()
