"""Logging to stderr, in UTC, with passwords hidden and control characters escaped."""

import logging
import re
import sys
import time
from typing import TextIO

from crossver.domain.text.quoting import visible

_PASSWORD = re.compile(r"(?<=://)([^\s:/@]*:)\S*(?=@)|(\bpassword=)[^\s&]+")


class _SafeFormatter(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def format(self, record: logging.LogRecord) -> str:
        text = _PASSWORD.sub(lambda found: f"{found[1] or found[2]}***", super().format(record))
        # Continuation lines are indented, so that no text can pass for a log line of its own.
        return "\n  ".join(map(visible, text.split("\n")))


class _StderrHandler(logging.StreamHandler[TextIO]):
    def emit(self, record: logging.LogRecord) -> None:
        # A progress bar replaces the stream while it is shown.
        self.stream = sys.stderr
        super().emit(record)


def log_for_a_command() -> None:
    _install(_SafeFormatter("%(message)s"), logging.WARNING)


def log_for_a_service() -> None:
    _install(_SafeFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%dT%H:%M:%SZ"), logging.INFO)


def _install(formatter: _SafeFormatter, level: int) -> None:
    handler = _StderrHandler()
    handler.setFormatter(formatter)
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for ours in ("crossver", "crossver_workers"):
        logging.getLogger(ours).setLevel(level)
