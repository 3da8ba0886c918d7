"""Makes untrusted text safe to print in a message or a terminal."""

import unicodedata


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def one_line(text: str) -> str:
    """Joins the lines of a message, for a place that holds only one."""
    return " ".join(filter(None, (line.strip().expandtabs(1) for line in text.split("\n"))))


def sized(count: int) -> str:
    return f"{count / (1 << 30):,.1f} GiB" if count >= 1 << 30 else f"{count >> 20} MiB"


def quoted(text: str, width: int = 80) -> str:
    return f'"{printable(shortened(text, width))}"'


def visible(line: str, width: int | None = None) -> str:
    """Escapes every control or invisible character in a line of output, except tabs."""
    return "\t".join(map(printable, (shortened(line, width) if width else line).split("\t")))


def visible_lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def is_plain(text: str) -> bool:
    """Works like `isprintable`, but allows characters that Unicode has not assigned yet.

    A bundle that a newer Python wrote must not be refused because of them.
    """
    return text.isprintable() or all(each.isprintable() or _may_be_assigned(each) for each in text)


def _may_be_assigned(character: str) -> bool:
    never = ord(character) & 0xFFFE == 0xFFFE or 0xFDD0 <= ord(character) <= 0xFDEF
    return unicodedata.category(character) == "Cn" and not never
