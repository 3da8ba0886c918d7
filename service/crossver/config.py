"""Reads crossver.toml, and adds sources to it."""

import os
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeAlias

from crossver.domain.config.document import MAX_CONFIG_BYTES, read_document
from crossver.domain.config.sources import read_sources
from crossver.domain.errors import InputError
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver.domain.targets.subjects import declared_in
from crossver.domain.text.quoting import printable
from crossver.domain.toml.values import Value
from crossver.settings import Settings

if TYPE_CHECKING:
    from crossver.domain.config.model import Config

Entry: TypeAlias = Mapping[str, str | tuple[str, ...]]


def read_config(settings: Settings, environ: Mapping[str, str] = os.environ) -> "Config":
    # Only beat needs these, and they take long to load.
    from crossver.app.schedules.receivers import is_usable
    from crossver.domain.config.model import Config
    from crossver.domain.config.notify import read_notify
    from crossver.domain.config.schedules import read_schedules

    document, folder = _document(settings, _content(settings)), settings.config.parent
    sources = read_sources(document, folder)
    schedules = read_schedules(document, folder, declared_in(sources))
    return Config(schedules, read_notify(document, environ, is_usable), sources)


def sources_of(settings: Settings) -> tuple[Source, ...]:
    content = _content(settings)
    return read_sources(_document(settings, content), settings.config.parent) if content else DEFAULT_SOURCES


def retired_names(settings: Settings) -> set[str]:
    entries = _document(settings, _content(settings))["source"].entries()
    return {entry["name"].string() for entry in entries if entry["retired"].boolean()}


def with_source(settings: Settings, entry: Entry) -> Source:
    """Returns the source that the entry would declare. The entry need not list its targets."""
    return _appended(settings, entry)[1]


def add_source(settings: Settings, entry: Entry) -> None:
    """Appends the entry to crossver.toml, leaving the rest of the file byte for byte as it is."""
    from filelock import FileLock

    from crossver.app.reproducers.atomic_write import atomic_write
    from crossver.domain.toml.rendering import table_text

    try:
        settings.home.mkdir(parents=True, exist_ok=True)
        with FileLock(settings.home / "config.lock"):
            atomic_write(settings.config, _appended(settings, entry)[0])
    except OSError as error:
        raise InputError(
            f"{printable(str(settings.config))} cannot be written ({error.strerror}); "
            f"the image is built, so only add this to it:\n{table_text('source', entry)}"
        ) from None


def _appended(settings: Settings, entry: Entry) -> tuple[bytes, Source]:
    from crossver.domain.toml.rendering import table_text

    name, content, folder = str(entry["name"]), _content(settings), settings.config.parent
    document = _document(settings, content)
    taken = {source.name for source in read_sources(document, folder)}
    if name in taken | {each["name"].string() for each in document["source"].entries()}:
        raise InputError(
            f"there is a source {name} already; choose another name, or edit it in {printable(str(settings.config))}"
        )
    text = ("\n" if content.endswith(b"\n") else "\n\n" if content else "") + table_text("source", entry)
    content += text.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode()
    try:
        document = _document(settings, content)
    except InputError:
        raise InputError(
            f"{name} cannot be added to {printable(str(settings.config))}: that file lists its sources inline or is "
            "full, or an option is not UTF-8; declare the source there by hand"
        ) from None
    try:
        sources = read_sources(document, folder, detecting=name)
    except InputError as error:
        # The fault is in the new entry, which is not in the file yet, so the file name and line are dropped.
        raise InputError(re.sub(r"^:\d+: ", "", str(error).removeprefix(printable(str(settings.config))))) from None
    return content, next(source for source in sources if source.name == name)


def _document(settings: Settings, content: bytes) -> Value:
    return read_document(content, printable(str(settings.config)))


def _content(settings: Settings) -> bytes:
    path, where = settings.config, printable(str(settings.config))
    try:
        # A pipe would keep a command waiting, and then be empty when it is read again.
        if path.exists() and not (path.is_file() or path.samefile(os.devnull)):
            raise InputError(f"{where}: a folder, a pipe or a device; put the settings in a regular file")
        with path.open("rb") as file:
            return file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        # A link that leads nowhere was meant to be a file: the defaults would notify no one.
        if isinstance(error, FileNotFoundError) and not settings.config_named and not path.is_symlink():
            return b""
        step = "check CROSSVER_CONFIG" if settings.config_named else "check its path"
        raise InputError(f"{where}: cannot be read ({error.strerror}); {step} and the file's permissions") from None
