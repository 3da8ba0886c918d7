"""Writes a large file, such as a bundle or an image, so that it is either whole or as it was."""

import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from crossver.domain.errors import CrossverError, InputError
from crossver.domain.text.quoting import printable

_WRONG_PLACE = (FileNotFoundError, NotADirectoryError, PermissionError)


def check_replaceable(path: Path, kind: str, is_of_kind: Callable[[BinaryIO], object]) -> None:
    """Refuses a place that cannot take a file, and a file that is neither empty nor an earlier one of its kind."""
    real, shown = Path(os.path.realpath(path)), printable(str(path))
    try:
        real.parent.stat()
        if real.exists() and not real.is_file():
            raise InputError(f"{shown} is a folder, a pipe or a device; name another file")
        if real.exists() and real.stat().st_size:
            with real.open("rb") as file:
                if not is_of_kind(file):
                    raise InputError(f"{shown} exists, and is not {kind}; name another file")
    except OSError as error:
        raise write_error(path, error) from None


@contextmanager
def replacing(real: Path) -> Iterator[BinaryIO]:
    temporary = f".crossver-{secrets.token_hex(8)}"
    folder = os.open(real.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            # The file has no name until it is complete, so even a kill leaves no partial file behind.
            descriptor, nameless = os.open(".", os.O_WRONLY | os.O_TMPFILE, 0o666, dir_fd=folder), True
        except (OSError, AttributeError):
            descriptor, nameless = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder), False
        with open(descriptor, "wb") as file:
            if real.exists():
                os.fchmod(descriptor, real.stat().st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(descriptor)
            if nameless:
                os.link(f"/proc/self/fd/{descriptor}", temporary, dst_dir_fd=folder)
        os.replace(real.with_name(temporary), real)
        os.fsync(folder)
    finally:
        os.close(folder)
        if os.path.lexists(real.with_name(temporary)):
            real.with_name(temporary).unlink()


def write_error(path: Path, error: OSError) -> CrossverError:
    kind = InputError if isinstance(error, _WRONG_PLACE) else CrossverError
    return kind(f"{printable(str(path))} cannot be written ({error.strerror}); name another place, or make room there")
