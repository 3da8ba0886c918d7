"""Numbers with their nouns."""


def counted(number: int, noun: str) -> str:
    """Returns, for example, "1 cell" or "1,200 cells"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
