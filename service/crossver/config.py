"""Reads crossver.toml, keeps a copy of the last sound one, and adds sources to it."""

import logging
import os
import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from crossver.domain.config.document import MAX_CONFIG_BYTES, read_document
from crossver.domain.config.sources import read_sources
from crossver.domain.digests import digest_of
from crossver.domain.errors import InputError
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver.domain.targets.subjects import declared_in
from crossver.domain.text.quoting import printable
from crossver.domain.toml.values import Value
from crossver.settings import Settings

if TYPE_CHECKING:
    from crossver.domain.config.model import Config, ConfigInForce

logger = logging.getLogger(__name__)

Entry: TypeAlias = Mapping[str, str | bool | tuple[str, ...]]


class LastSoundConfig:
    """Reads the file for a process that runs schedules, and falls back on the last sound one, even after a restart.

    The copy is a file that only its owner can read. It may hold the receivers' secrets, so it is not in the store.
    """

    def __init__(self, settings: Settings, environ: Mapping[str, str] = os.environ) -> None:
        self._settings, self._environ = settings, environ
        self._lock = threading.Lock()
        self._sound = _read_copy(settings)

    def read(self) -> "ConfigInForce":
        """Raises the file's fault only if there is nothing to fall back on."""
        from crossver.domain.config.model import ConfigInForce

        settings, path = self._settings, printable(str(self._settings.config))
        with self._lock:
            try:
                content = _content(settings)
                config = _config(settings, self._environ, content, self._sound)
            except InputError as fault:
                if self._sound is not None:
                    with suppress(InputError):
                        return ConfigInForce(_config(settings, self._environ, self._sound), path, str(fault))
                raise
            if content != (self._sound or b""):
                _write_copy(settings, content)
            self._sound = content
            return ConfigInForce(config, path)


def read_config(settings: Settings, environ: Mapping[str, str] = os.environ) -> "Config":
    return _config(settings, environ, _content(settings), _read_copy(settings))


def _config(settings: Settings, environ: Mapping[str, str], content: bytes, before: bytes | None = None) -> "Config":
    # Only beat needs these, and they take long to load.
    from crossver.app.schedules.receivers import is_usable
    from crossver.domain.config.model import Config
    from crossver.domain.config.notify import read_notify
    from crossver.domain.config.schedules import read_schedules

    document, folder = _document(settings, content), settings.config.parent
    sources = read_sources(document, folder)
    schedules = read_schedules(document, folder, declared_in(sources))
    notify = read_notify(document, environ, is_usable)
    if before and (loss := _loss(settings, _document(settings, before), document)):
        raise InputError(f"{printable(str(settings.config))} {loss}")
    return Config(schedules, notify, sources)


def _loss(settings: Settings, before: Value, document: Value) -> str:
    """Says what the file has stopped mentioning. The defaults would take its place, and notify no one."""
    if before.raw and not document.raw:
        return (
            f"is {'empty' if settings.config.exists() else 'gone'}; restore it, or if you want the defaults, "
            f"delete {printable(str(_copy_of(settings)))} and restart"
        )
    if before["schedule"].entries() and not document["schedule"]:
        return "has lost its schedules; restore them, or if you want none, write schedule = [] above the first table"
    if before["notify"]["urls"].items() and not document["notify"]["urls"]:
        return "has lost its receivers; restore them, or if you want none, write urls = [] under [notify]"
    return ""


def _copy_of(settings: Settings) -> Path:
    return settings.state / f"last-sound-{digest_of(os.fsencode(settings.config))[:8]}.toml"


def _read_copy(settings: Settings) -> bytes | None:
    with suppress(OSError, InputError):
        content = _copy_of(settings).read_bytes()
        _document(settings, content)
        return content or None
    return None


def _write_copy(settings: Settings, content: bytes) -> None:
    from crossver.app.reproducers.atomic_write import atomic_write

    copy = _copy_of(settings)
    try:
        copy.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy.touch(mode=0o600)
        atomic_write(copy, content)
    except OSError as error:
        logger.warning(
            "%s cannot be written (%s), so a restart would forget this configuration; set CROSSVER_STATE to a folder",
            printable(str(copy)),
            error.strerror,
        )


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
        settings.home.mkdir(0o700, parents=True, exist_ok=True)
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
