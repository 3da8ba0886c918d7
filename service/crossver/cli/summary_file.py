"""`--summary`: a run's Markdown in a file, beside another format on stdout."""

import os
from pathlib import Path

import click

from crossver.domain.errors import CrossverError, InputError
from crossver.domain.text.quoting import quoted

summary = click.option(
    "--summary",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also append the answer to this file as Markdown, as a CI job's summary.",
)


def check(path: Path | None) -> None:
    """Refuses a file that cannot be written, before anything is measured."""
    if not path:
        return
    try:
        path.open("ab").close()
    except OSError as error:
        raise InputError(f"{_unwritable(path, error)}; give a file in a folder that you may write to") from None


def append(path: Path, markdown: str, run: str) -> None:
    try:
        with path.open("ab") as file:
            # Whatever is there may end in a paragraph or a table, which would swallow the first line.
            file.write(b"\n" * bool(os.fstat(file.fileno()).st_size) + markdown.encode())
    except OSError as error:
        again = f'"crossver runs wait {run} --format markdown" prints it'
        raise CrossverError(f"{_unwritable(path, error)}; {again}") from None


def _unwritable(path: Path, error: OSError) -> str:
    return f"--summary {quoted(str(path), 200)} cannot be written ({error.strerror})"
