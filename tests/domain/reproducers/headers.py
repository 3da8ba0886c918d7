"""Reproducers written inline, for the tests of what reads them."""

import pytest

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.model import Include
from crossver.domain.targets.subjects import check_name


def script(toml, body="srun true"):
    """A file whose TOML starts on line 3."""
    lines = ["#!/bin/sh", "# /// crossver", *(f"# {line}".rstrip() for line in toml.split("\n")), "# ///", body]
    return "\n".join(lines) + "\n"


def read(content, subject=None, read_includes=lambda name: [Include(name, b"data")]):
    content = content.encode() if isinstance(content, str) else content
    return read_reproducer(
        content,
        where="job.sh",
        id="cases/job",
        subject=subject,
        read_includes=read_includes,
        check=lambda name: check_name(name, ["bash"]),
    )


def refusal(content, **options):
    with pytest.raises(InputError) as caught:
        read(content, **options)
    return str(caught.value)
