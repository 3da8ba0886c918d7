"""Reads a header's `[slurm]` table."""

import re

from crossver.domain.reproducers.header.keys import CLUSTER_KEYS
from crossver.domain.reproducers.header.rows import Choices, read_template
from crossver.domain.reproducers.model import ClusterSpec, Registration
from crossver.domain.targets.model import SLURM
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

MAX_NODES = 16


def read_cluster(table: Value, subject: str, params: Choices) -> ClusterSpec:
    require_slurm(table, subject, "[slurm]")
    table.allow(CLUSTER_KEYS)
    nodes = table["nodes"].integer(1, MAX_NODES, default=1)
    started = table["started"].integer(0, MAX_NODES, default=nodes)
    if started > nodes:
        table["started"].refuse(f'"started" is {started}, but "nodes" is {nodes}; start fewer, or declare more')
    return ClusterSpec(
        nodes=nodes,
        # Spelling out the default must not make another revision.
        started=None if started == nodes else started,
        node_options=read_template(table["node_options"], params),
        conf=_conf(table["conf"], params),
        conf_lines=tuple(read_template(line, params) for line in table["conf_lines"].items()),
        plugstack=tuple(read_template(line, params) for line in table["plugstack"].items()),
        registration=Registration(table["registration"].one_of(list(Registration), "registration", "static")),
    )


def require_slurm(value: Value, subject: str, what: str) -> None:
    if value and subject != SLURM:
        value.refuse(f'{what} needs a cluster, but the subject is {subject}; remove it, or set subject = "slurm"')


def _conf(table: Value, params: Choices) -> dict[str, str]:
    spelled: dict[str, str] = {}
    for member in table.members():
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", member.key):
            member.refuse(f'{quoted(member.key)} is not a key of slurm.conf; put whole lines in "conf_lines"')
        first = spelled.setdefault(member.key.lower(), member.key)
        if first != member.key:
            member.refuse(f"{quoted(member.key)} repeats {quoted(first)}, as Slurm ignores case; remove one")
    return {member.key: _setting(member, params) for member in table.members()}


def _setting(value: Value, params: Choices) -> str:
    if isinstance(value.raw, bool):
        return "yes" if value.raw else "no"
    if isinstance(value.raw, int):
        return str(value.integer(-(2**63), 2**64))
    return read_template(value, params)
