"""The named parts of a behaviour. Comparing, diffing, expectations and rendering all walk over this table.

To add a part, give `Behaviour` a field with a default, fill it in `normalise`, and add a row to `PARTS`. If a header
can expect something of it, add its check to `expectations.py` as well.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from crossver.domain.checks.model import describe_checks
from crossver.domain.outcomes.cluster_text import describe_cluster


class Kind(StrEnum):
    """A kind of difference between two behaviours. The worst comes first."""

    NEW_DRAIN = "new-drain"
    STATUS = "status"
    CLUSTER = "cluster"
    CHECKS = "checks"
    EXIT_CODE = "exit-code"
    OUTPUT = "output"
    OTHER = "other"
    """The difference is in something that has no row in `PARTS`, such as a field that a newer release recorded."""
    WORDING = "wording"

    @property
    def rank(self) -> int:
        return list(Kind).index(self)

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = {
    Kind.NEW_DRAIN: "new drain",
    Kind.STATUS: "status",
    Kind.CLUSTER: "nodes or jobs",
    Kind.CHECKS: "checks",
    Kind.EXIT_CODE: "exit code",
    Kind.OUTPUT: "stdout",
    Kind.OTHER: "something else",
    Kind.WORDING: "error text",
}


@dataclass(frozen=True, slots=True)
class Part:
    name: str
    fields: tuple[str, ...]
    """The fields of `Behaviour` that hold this part."""
    kind: Kind
    """What a difference in this part is called."""
    describe: Callable[..., str] = str
    """Takes the values of the fields, and puts them into words."""
    is_stream: bool = False
    """Whether this is a script's output, which is shown in full and can be masked and searched."""
    in_summary: bool = False
    """Whether a behaviour's summary already says all of this part, so that a word diff would add nothing."""


def _exit_code(code: int | None) -> str:
    return "none" if code is None else str(code)


PARTS = (
    Part("status", ("status",), Kind.STATUS, in_summary=True),
    Part("exit code", ("exit_code",), Kind.EXIT_CODE, _exit_code, in_summary=True),
    Part("cluster", ("nodes", "jobs"), Kind.CLUSTER, describe_cluster),
    Part("checks", ("checks", "suite_errors"), Kind.CHECKS, describe_checks, in_summary=True),
    Part("stdout", ("stdout",), Kind.OUTPUT, is_stream=True),
    Part("stderr", ("stderr",), Kind.WORDING, is_stream=True),
)
