"""The rules about how a cell differs from the site whose configuration it runs."""

from collections.abc import Iterator

from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row
from crossver.domain.sites import site_of

_TOO_FEW_NODES = Pattern(
    r"Requested (?:node|partition) configuration (?:is )?not available|Required node not available|Invalid node name",
    r"More processors requested than permitted|Node count specification invalid|Invalid feature specification",
    r"(?:Memory specification|CPU count per node|Temporary disk specification) can not be satisfied",
)
_WAITS_FOR_NODES = {"PartitionConfig", "PartitionNodeLimit", "Resources", "BadConstraints", "ReqNodeNotAvail", "Nodes"}
_NO_RECORD = Pattern(r"Invalid account or account/partition|Invalid qos specification|Invalid wckey")
_SCRIPT_FAILED = Pattern(
    r"\b(?:pro|epi)log(?:_?slurmctld)?\b.{0,60}\b(?:error|fail|exit|status)",
    r"(?:job_submit|cli_filter)\.lua:\d+: .{0,200}(?:not found|cannot open|No such file)",
    r"module '[\w.-]{1,200}' not found",
    ignore_case=True,
)


def differences(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if not (site := site_of(cell.script)):
        return
    if site.has_absent_nodes and (_TOO_FEW_NODES.first_in(cell.output) or _WAITS_FOR_NODES & {*cell.logs.pending}):
        yield (
            f"only {len(site.nodes)} of the site's {site.declared_nodes:,} nodes boot, so a job may lack nodes",
            'List the nodes that it needs in "names" under [slurm], or ask for fewer',
        )
    if cell.script.slurm.accounting and _NO_RECORD.first_in(cell.output):
        yield (
            "the cell's user has accounts and QOS that crossver chose, which may be why a job was refused",
            'Name the job\'s account and QOS in its options, or in "accounts" and "qos" under [slurm]',
        )
    reasons = "\n".join(node.reason or "" for node in cell.behaviour.nodes or ())
    if site.scripts and _SCRIPT_FAILED.first_in(f"{reasons}\n{cell.messages}"):
        yield (
            "one of the site's scripts failed, and a cell has none of the site's programs, file systems or servers",
            'Give it what it needs with "packages" or "setup", or leave it out, as in conf = { Prolog = "" }',
        )
