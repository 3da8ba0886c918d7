"""Parses the bytes of crossver.toml. No error message repeats a URL, because a URL may hold a secret."""

import re

from crossver.domain.errors import InputError
from crossver.domain.toml.values import Document, Value, parse

MAX_CONFIG_BYTES = 2**20
SECTIONS = ("source", "subject", "schedule", "notify")

_URL = re.compile(r"""(?<=://)[^\s"'][^"']*""")


def read_document(content: bytes, where: str) -> Value:
    if len(content) > MAX_CONFIG_BYTES:
        raise InputError(f"{where}:1: the file is larger than {MAX_CONFIG_BYTES >> 20} MiB; is it the right one?")
    try:
        text = content.decode().lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{where}:{line}: the file is not UTF-8; save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{where}:{line}: a NUL byte, so this is binary or UTF-16; save it as UTF-8 text")
    document = Document(
        text.removesuffix("\n") + "\n",
        where,
        noun="the file",
        keys=SECTIONS,
        advice_when_full="remove some",
        hide_secrets=lambda message: _URL.sub("…", message),
    )
    return parse(document)
