"""Patches conda-forge's Slurm, whose daemons cannot load its plugins.

A plugin serves several programs, and calls functions that only one of them has. So Slurm needs lazy binding, and
conda-forge links everything to be bound at once. A weak symbol is the nearest thing: it may be missing until it is
called. No code changes.
"""

import struct
from collections.abc import Iterator
from pathlib import Path

_ELF_64_LITTLE = b"\x7fELF\x02\x01"
_DYNAMIC_SYMBOLS = 11
_GLOBAL_UNTYPED, _WEAK_UNTYPED = 0x10, 0x20


def patch(prefix: Path) -> None:
    for plugin in prefix.glob("lib/slurm/*.so"):
        if plugin.is_symlink() or plugin.name.startswith("lib"):
            continue
        content = bytearray(plugin.read_bytes())
        if content.startswith(_ELF_64_LITTLE) and (places := list(_undefined_symbols(content))):
            for place in places:
                content[place] = _WEAK_UNTYPED
            plugin.write_bytes(content)


def _undefined_symbols(elf: bytearray) -> Iterator[int]:
    """Yields the offset of the binding of each symbol that no library defined when the plugin was linked."""
    sections, section_size, count = struct.unpack_from("<Q10xHH", elf, 0x28)
    for number in range(count):
        kind, start, size, step = struct.unpack_from("<4xI16xQQ16xQ", elf, sections + number * section_size)
        for symbol in range(start, start + size, step) if kind == _DYNAMIC_SYMBOLS else ():
            if struct.unpack_from("<4xBxH", elf, symbol) == (_GLOBAL_UNTYPED, 0):
                yield symbol + 4
