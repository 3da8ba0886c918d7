"""Reads an amount of memory as people write it for Slurm."""

import re

_KILOBYTES = {"K": 1, "": 1 << 10, "M": 1 << 10, "G": 1 << 20, "T": 1 << 30}


def parse_megabytes(text: str) -> int | None:
    """Reads "4000", "4G" or "4gb", and rounds up to whole megabytes. Returns None for anything else."""
    if not (found := re.fullmatch(r"\s*([0-9]{1,12})\s*(?:([KMGT])(?:I?B)?)?\s*", text.upper())):
        return None
    return -(-int(found[1]) * _KILOBYTES[found[2] or ""] // 1024)
