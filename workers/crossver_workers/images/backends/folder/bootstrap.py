"""Installs a suite with mmdebstrap, even if it has left Debian's mirror or is newer than this machine's keyring."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver_workers.images import recipe
from crossver_workers.images.backends.builder import OnLine, StepError
from crossver_workers.images.building import host, suites
from crossver_workers.images.building.log import UNKNOWN_KEY
from crossver_workers.images.building.steps import text_of

_GONE = re.compile(r"E: The repository '(https?://)deb(\.\S+) .* does not have a Release file")
"""The mirror comes from this machine's settings. If its name starts with "deb.", its archive is in the same domain."""
_KEYRING = "/tmp/keyring.gpg"


@dataclass(frozen=True, slots=True)
class Bootstrap:
    folder: Path
    run: Callable[[str, Sequence[str], OnLine], None]
    """Runs a script's text with an argv as root, in a /tmp that has the folder's files and keeps what is written."""
    on_line: OnLine

    def install(self, source: Source) -> None:
        # The settings go in a file, because any user can read a command line.
        (self.folder / "apt.conf").write_text(host.apt_settings(), encoding="utf-8")
        (self.folder / "apt.conf").chmod(0o644)
        script, lines = recipe.text_of("bootstrap.sh"), list[str]()
        try:
            self._from_mirror_or_archive(script, source, "", lines)
        except StepError:
            if suites.vendor_of(source) != "debian" or not re.search(UNKNOWN_KEY, "\n".join(lines)):
                raise
            self._add_newer_keys(source)
            self._from_mirror_or_archive(f"{script}\nrm {_KEYRING}", source, _KEYRING, [])

    def _add_newer_keys(self, source: Source) -> None:
        """Each release ships the keys of the next, so a keyring that verifies one release leads to all later ones."""
        self.on_line(f"This machine's keyring cannot verify {source.suite}, so earlier suites are asked for its keys")
        self.run('cp "$@"', ("cp", str(suites.keyring_of(source)), _KEYRING), self.on_line)
        script = text_of("shell/add_keys.sh")
        for suite in takewhile(lambda suite: suite != source.suite, (s.suite for s in DEFAULT_SOURCES if s.suite)):
            # A site's mirror may lack this suite, and still have the next.
            with suppress(StepError):
                self._from_mirror_or_archive(script, Source(suite, suite, mirror=source.mirror), _KEYRING, [])

    def _from_mirror_or_archive(self, script: str, source: Source, keyring: str, lines: list[str]) -> None:
        try:
            self._attempt(script, source, keyring, lines)
        except StepError:
            if not (gone := _GONE.search("\n".join(lines))):
                raise
            self.on_line(f"{source.suite} is not on the mirror, so its archive of old releases is tried")
            self._attempt(script, replace(source, mirror=f"{gone[1]}archive{gone[2]}"), keyring, lines)

    def _attempt(self, script: str, source: Source, keyring: str, lines: list[str]) -> None:
        def listen(line: str) -> None:
            lines.append(line)
            self.on_line(line)

        own_keyring, *rest = suites.arguments(source)
        # mmdebstrap refuses a folder that an earlier attempt has written to.
        self.run(f"rm -rf root\n{script}", ("bootstrap.sh", keyring or own_keyring, *rest), listen)
