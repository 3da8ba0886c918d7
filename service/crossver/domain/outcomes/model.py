"""Outcomes, and the behaviours that they fall into."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache

from crossver.domain.checks.model import FAILING, Check
from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.encoding import always_encoded, encoded
from crossver.domain.outcomes.observations import Job, Limit, Node, Status
from crossver.domain.outcomes.parts import PARTS, Kind, Part


@always_encoded("nodes", "jobs")
@dataclass(frozen=True, slots=True)
class Behaviour:
    """Everything about an outcome that is compared. `parts.py` names its parts, and says how to add one."""

    status: Status
    exit_code: int | None
    stdout: str
    stderr: str
    """Both streams are masked, and each byte that is not UTF-8 is written as \\xNN."""
    nodes: tuple[Node, ...] | None = None
    jobs: tuple[Job, ...] | None = None
    """`nodes` and `jobs` are both None if no cluster was read."""
    checks: tuple[Check, ...] | None = None
    """These are sorted by name. With them, `checks/comparing.py` leaves most of the fields above empty."""
    suite_errors: tuple[str, ...] = ()
    """These say how a suite with checks did not end properly."""

    @property
    def content(self) -> bytes:
        return canonical(encoded(self))

    @property
    def digest(self) -> Digest:
        return digest_of(self.content)

    @property
    def parts(self) -> Sequence[Part]:
        kind: type = type(self)
        return _parts_of(kind)

    def values_of(self, part: Part) -> tuple[object, ...]:
        return tuple(getattr(self, name) for name in part.fields)

    def describe(self, part: Part) -> str:
        return part.describe(*self.values_of(part))

    @property
    def streams(self) -> dict[str, str]:
        """Returns the script's outputs by name, such as "stdout"."""
        return {part.name: self.describe(part) for part in PARTS if part.is_stream}

    @property
    def texts(self) -> dict[str, str]:
        """Returns every text that masks apply to, by name. These are the streams and each node's reason."""
        return self.streams | {f"{node.name} reason": node.reason or "" for node in self.nodes or ()}

    @property
    def suite_ended(self) -> bool:
        """This is true if the script has checks, and its reports can be taken to hold all of them."""
        return self.checks is not None and self.status is Status.COMPLETED and not self.suite_errors

    @property
    def failing_checks(self) -> list[str]:
        return [check.name for check in self.checks or () if check.result in FAILING]

    @property
    def drained(self) -> bool | None:
        return None if self.nodes is None else any(node.drained for node in self.nodes)

    @property
    def drain_reasons(self) -> list[str]:
        return list(dict.fromkeys(node.reason for node in self.nodes or () if node.drained and node.reason))


@cache
def _parts_of(kind: type) -> Sequence[Part]:
    """A field with no row in `PARTS` is a part of its own, so that no difference can go unseen."""
    listed = {name for part in PARTS for name in part.fields}
    others = (each.name for each in fields(kind) if each.name not in listed)
    return *PARTS, *(Part(name.replace("_", " "), (name,), Kind.OTHER) for name in others)


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result of normalising an observation. Only its behaviour is compared."""

    behaviour: Behaviour
    settled: bool | None = None
    limits_hit: tuple[Limit, ...] = ()
