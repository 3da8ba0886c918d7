"""The rule about a project's suite or build that met one of the sandbox's caps."""

from collections.abc import Iterator

from crossver.domain.outcomes.caveats.model import Measurement, Row
from crossver.domain.outcomes.observations import CHECK_REPORTS_CAP, Limit, Status

_EXAMPLES = {Limit.MEMORY: "4G", Limit.PROCESSES: "4096", Limit.DISK: "4G"}


def suite_caps(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    """A short script that meets a cap has usually been written to, so this speaks only of projects."""
    script, ran = cell.script, cell.behaviour.status is not Status.SETUP_FAILED
    if not (script.checks or script.build or script.checkout):
        return
    if hit := [limit for limit in cell.limits_hit if limit in _EXAMPLES]:
        raised = ",".join(f"{limit}={_EXAMPLES[limit]}" for limit in hit)
        yield (
            f"the cell met the sandbox's cap on {' and '.join(hit)}",
            f"Run fewer tests at once, or raise the cap where the cell is measured, as in CROSSVER_CAPS={raised}",
        )
    if Limit.TIME in cell.limits_hit:
        key, seconds = ("timeout", script.timeout) if ran else ("setup_timeout", cell.reproducer.setup_timeout)
        yield (
            f"the cell was ended after {seconds} s",
            f'If it needs longer, and does not hang, raise "{key}" in the header',
        )
    if Limit.OUTPUT in cell.limits_hit and script.checks and ran:
        yield (
            f"the suite's reports were cut off after {CHECK_REPORTS_CAP >> 20} MiB",
            "Leave the tests' output out of them, or split the suite with [params]",
        )
