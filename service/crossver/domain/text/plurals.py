"""Numbers with their nouns."""

from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    """Returns, for example, "1 cell" or "1,200 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def first_few(names: Sequence[str], most: int) -> str:
    """Returns, for example, "a, b and 3 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if names[most:] else "")
