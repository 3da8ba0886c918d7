"""Reads `[slurm] versions`, which names the roles that start on another version than the cell's target."""

from collections.abc import Sequence

from crossver.domain.errors import InputError
from crossver.domain.reproducers.cluster_limits import MAX_VERSIONS
from crossver.domain.reproducers.header.rows import Choices, read_template
from crossver.domain.reproducers.model import ROLES, Reproducer, substitute
from crossver.domain.targets.roles import check_one_version
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value, suggestion


def read_versions(table: Value, params: Choices, nodes: Sequence[str], *, accounting: bool) -> dict[str, str]:
    for member in table.members():
        if member.key == "accounting" and not accounting:
            member.refuse('"accounting" has a version, but the cluster has no accounting; set accounting = true')
        if member.key not in ROLES and member.key not in nodes:
            known = [*ROLES, *nodes]
            member.refuse(f"{quoted(member.key)} is neither a role nor a node{suggestion(member.key, known)}")
    return {member.key: read_template(member, params) for member in table.members()}


def check_versions(table: Value, reproducer: Reproducer) -> None:
    """Checks each value as the rows fill it in, so that an excluded row may hold anything."""
    for member in table.members():
        for text in dict.fromkeys(substitute(member.line(), row) for row in reproducer.rows):
            try:
                check_one_version(parse_selector(text))
            except InputError as error:
                member.refuse(f"the version of {member.key}: {error}")
    if table and any(
        len({*reproducer.script.slurm.versions_in(row).values()}) > MAX_VERSIONS for row in reproducer.rows
    ):
        table.refuse(f'"versions" names more than {MAX_VERSIONS} different versions; name fewer')
