"""Compares behaviours check by check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from crossver.domain.checks.model import FAILING, MISSING, CheckResult, results_of
from crossver.domain.outcomes.cluster_text import is_usable
from crossver.domain.outcomes.model import Behaviour


@dataclass(frozen=True, slots=True)
class CheckChange:
    name: str
    before: str
    after: str
    """Each side is a result, or MISSING."""

    @property
    def breaks(self) -> bool:
        return self.after in FAILING and self.before not in FAILING

    @property
    def loses_a_pass(self) -> bool:
        return self.before == CheckResult.PASS

    @property
    def mends(self) -> bool:
        return self.before in FAILING and self.after == CheckResult.PASS


def compared(seen: Behaviour) -> Behaviour:
    """Leaves out what is only evidence once a script has checks.

    A suite submits and cancels jobs as it likes, and its checks judge them. A node that it left unusable still counts.
    """
    if seen.checks is None:
        return seen
    nodes = seen.nodes and tuple(node for node in seen.nodes if not is_usable(node))
    return replace(seen, exit_code=None, stdout="", stderr="", nodes=nodes, jobs=None)


def changed_checks(before: Behaviour, after: Behaviour) -> list[CheckChange]:
    """Lists the checks whose results differ, starting with the worst news. A suite that never ran has none."""
    if before.checks is None or after.checks is None:
        return []
    old, new = results_of(before.checks), results_of(after.checks)
    changes = [CheckChange(name, old.get(name, MISSING), new.get(name, MISSING)) for name in varying([before, after])]
    return sorted(changes, key=lambda change: (not change.breaks, not change.loses_a_pass, not change.mends))


def varying(behaviours: Sequence[Behaviour]) -> list[str]:
    """Names the checks that do not have the same result in all the behaviours whose suite ran."""
    each = [set(results_of(seen.checks).items()) for seen in behaviours if seen.checks is not None]
    return sorted({name for name, _ in set.union(*each) - set.intersection(*each)}) if each else []
