"""What a parser finds in one report, before the names are masked and made unique."""

from dataclasses import dataclass, field

from crossver.domain.checks.model import CheckResult

MAX_CHECKS = 50_000
"""A cell's reports may hold this many checks in all."""
LONGEST_RAW_NAME = 2000
_LONGEST_MESSAGE = 4000


class TooManyChecksError(Exception):
    pass


@dataclass(slots=True)
class Reported:
    name: str
    result: CheckResult
    message: str = ""


@dataclass(slots=True)
class Report:
    room: int = MAX_CHECKS
    checks: list[Reported] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)
    """This maps each sign that the suite did not end properly to its details. Only the keys are compared."""

    def add(self, name: str, result: CheckResult, message: str = "") -> Reported:
        if len(self.checks) >= self.room:
            raise TooManyChecksError
        self.checks.append(check := Reported(name[:LONGEST_RAW_NAME], result, both_ends(message)))
        return check


def both_ends(message: str, length: int = _LONGEST_MESSAGE) -> str:
    """A message says what went wrong either at its start or, like a traceback, at its end."""
    message = message.rstrip().lstrip("\n")
    return message if len(message) <= length else f"{message[: length // 2]}\n…\n{message[-length // 2 :]}"
