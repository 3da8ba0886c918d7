"""Replaces a user's file in one step, so that it is never seen half written."""

import errno
import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def atomic_write(path: Path, content: bytes, last_check: Callable[[], None] = lambda: None) -> None:
    """Writes the file, following symbolic links. An existing file keeps its owner and its mode."""
    real = path.resolve()
    if real.exists() and not real.is_file():
        raise OSError(errno.EINVAL, "it is not a regular file")
    temporary = real.with_name(f".crossver-{secrets.token_hex(8)}")
    try:
        with open(
            os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if real.exists() else 0o666), "wb"
        ) as file:
            with suppress(FileNotFoundError):
                owner = real.stat()
                with suppress(PermissionError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
                shutil.copystat(real, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        last_check()
        os.replace(temporary, real)
    finally:
        temporary.unlink(missing_ok=True)
