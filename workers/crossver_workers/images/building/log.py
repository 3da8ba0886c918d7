"""Saves a build's output to a file, and reads its progress and the cause of a failure from it."""

import re
from collections import Counter, deque
from collections.abc import Callable
from typing import TextIO

from crossver.domain.text.quoting import visible

UNKNOWN_KEY = "NO_PUBKEY|Missing key"
"""apt says this of a signature that it has no key for."""

_CREDENTIALS = re.compile(r"[^\s/'\"]*:[^\s/]*@(?=[\w\[])")
_TOTAL = re.compile(r"\d+ upgraded, (\d+) newly installed")
_STEPS = {"Unpacking ": "unpacking", "Setting up ": "installing"}
_LISTS_WERE_READ = "I: downloading packages"
_PHASES = {
    "I: running apt-get update": "reading package lists",
    _LISTS_WERE_READ: "downloading packages",
    "I: extracting archives": "extracting packages",
    "Need to get ": "downloading packages",
}
_ERROR = re.compile(
    r"(E|Err|Error|ERROR|error): |W: (GPG|OpenPGP|Failed)|dpkg(-deb)?: error|(mount|setpriv|chroot): "
    r"|.*(No space left|quota exceeded| Depends: )"
)
_FOLLOW_ON_ERROR = re.compile(r"E: (mmdebstrap failed|setup failed|Some index files|(apt-get|env|chroot) .* failed$)")
_REMEDIES = {
    UNKNOWN_KEY: (
        "This machine's keyring lacks the suite's key: upgrade debian-archive-keyring or ubuntu-keyring, "
        "or copy their files in /usr/share/keyrings from a newer system."
    ),
    "No space left|quota exceeded|enough free space": "Free some space, or set CROSSVER_CACHE to a roomier folder.",
    "Could not (resolve|connect)|Unable to connect|failure resolving": (
        "A build reaches the mirror as this machine's apt does: check the network and apt's proxy settings."
    ),
}
_COMPILER_ERROR = re.compile(
    r"\S+:\d+(:\d+)?: (fatal )?error\b|(configure|configure.ac:\d+|cc1\w*|g?cc): (fatal )?error|error(\[\w+\])?: "
    r"|.*(undefined reference to|multiple definition of|ld: cannot find|No space left|quota exceeded)"
    r"|E: |(\S+:\d+|make\S*): \*\*\* "
)
_COMPILED_A_FILE = re.compile(r"\s+(CC|CXX|Compiling) +\S|(cc|gcc|g\+\+|clang) .*-c ")
_PHASE = "== "
_SHOWN = 4
_SHOWN_OF_A_SCRIPT = 12
_WIDTH = 300


class BuildLog:
    def __init__(self, file: TextIO, report: Callable[[str], None]) -> None:
        self._file = file
        self._report = report
        self._total = 0
        self._done: Counter[str] = Counter()
        self._errors: dict[str, None] = {}
        self._last: deque[str] = deque(maxlen=_SHOWN_OF_A_SCRIPT)
        self._first_error: list[str] = []

    def on_line(self, line: str) -> None:
        line = _CREDENTIALS.sub("***@", line)
        if line.strip():
            self._last.append(line)
        if line.startswith(_PHASE):
            # The phase before this one has succeeded, whatever it printed.
            self._first_error.clear()
        elif len(self._first_error) < _SHOWN and (self._first_error or _COMPILER_ERROR.match(line)):
            self._first_error.append(line)
        if line.startswith(_LISTS_WERE_READ):
            # Any error so far was of an attempt at another mirror, or with an older keyring.
            self._errors.clear()
        if _ERROR.match(line) and not _FOLLOW_ON_ERROR.match(line):
            self._errors[line] = None
        self._file.write(line + "\n")
        if phrase := self._progress(line):
            self._report(phrase)

    def cause(self) -> str:
        """Returns the first errors, which usually cause the later ones, and a remedy if one is known."""
        return _explained(list(self._errors) or list(self._last)[-_SHOWN:], _SHOWN)

    def ending(self) -> str:
        """Returns the last lines. This suits a user's script, whose errors have no known form."""
        return _explained(list(self._last), _SHOWN_OF_A_SCRIPT)

    def compiler_error(self) -> str:
        """Returns the first error, with the lines that quote its place. With several jobs, it is far from the end."""
        first = self._first_error[0] if self._first_error else "E: "
        # These come after the cause: make names a command that failed, and "E: " is a script's own last word.
        return self.ending() if re.match(r"E: |make\S*: \*\*\* \[", first) else _explained(self._first_error, _SHOWN)

    def _progress(self, line: str) -> str | None:
        if line.startswith(_PHASE):
            return line.removeprefix(_PHASE)
        if _COMPILED_A_FILE.match(line):
            self._done["compiling"] += 1
            return f"compiling, at file {self._done['compiling']:,}"
        # apt announces each batch: the essential packages, then the source's own.
        if total := _TOTAL.match(line):
            self._total = int(total[1])
            self._done.clear()
        for start, step in _STEPS.items():
            if line.startswith(start):
                self._done[step] += 1
                done = self._done[step]
                return f"{step} {min(done, self._total)} of {self._total}" if self._total else f"{step} packages"
        return next((phrase for start, phrase in _PHASES.items() if line.startswith(start)), None)


def _explained(lines: list[str], shown: int) -> str:
    remedies = [remedy for sign, remedy in _REMEDIES.items() if re.search(sign, "\n".join(lines))]
    return "\n".join([*(f"  {visible(line.strip(), _WIDTH)}" for line in lines[:shown]), *remedies[:1]])
