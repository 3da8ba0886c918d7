"""Reads a header's `[slurm]` table."""

import re
from dataclasses import replace

from crossver.domain.reproducers.cluster_limits import (
    ACCOUNTING_NAME,
    GPU_TYPE,
    MAX_CPUS,
    MAX_GPUS,
    MAX_MEGABYTES,
    MAX_NAMES,
    MAX_NODES,
    NODE_NAME,
    USER_NAME,
)
from crossver.domain.reproducers.header.keys import CLUSTER_KEYS
from crossver.domain.reproducers.header.rows import Choices, read_template
from crossver.domain.reproducers.header.versions import read_versions
from crossver.domain.reproducers.memory_sizes import parse_megabytes
from crossver.domain.reproducers.model import DEFAULT_CPUS, ClusterSpec, Gpus, Registration
from crossver.domain.targets.model import SLURM
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value


def read_cluster(table: Value, subject: str, params: Choices) -> ClusterSpec:
    require_slurm(table, subject, "[slurm]")
    table.allow(CLUSTER_KEYS)
    # A site's nodes have whatever names its files give them, which `with_site` checks.
    form = re.compile(".+") if table["site"] else NODE_NAME
    names = _names(table["names"], form, MAX_NODES, 'a host name such as "gpu01", other than "ctl"')
    nodes = table["nodes"].integer(1, MAX_NODES, default=len(names) or 1)
    if len(names) > nodes:
        table["names"].refuse(f'"names" has {len(names)} names, but "nodes" is {nodes}; raise that, or leave it out')
    started = table["started"].integer(0, MAX_NODES, default=nodes)
    if started > nodes:
        table["started"].refuse(f'"started" is {started}, but "nodes" is {nodes}; start fewer, or declare more')
    _refuse_contradictions(table)
    spec = ClusterSpec(
        nodes=nodes,
        # Spelling out the default must not make another revision.
        started=None if started == nodes else started,
        node_options=read_template(table["node_options"], params),
        conf=_conf(table["conf"], params),
        conf_lines=tuple(read_template(line, params) for line in table["conf_lines"].items()),
        plugstack=tuple(read_template(line, params) for line in table["plugstack"].items()),
        registration=Registration(table["registration"].one_of(list(Registration), "registration", "static")),
        names=names,
        cpus=table["cpus"].integer(1, MAX_CPUS, default=DEFAULT_CPUS),
        memory=_memory(table["memory"]),
        gpus=_gpus(table["gpus"]),
        users=_names(table["users"], USER_NAME, MAX_NAMES, 'a login name such as "alice"; root and tester are there'),
        accounting=table["accounting"].boolean() or bool(_keys_that_need_accounting(table)),
        accounts=_names(table["accounts"], ACCOUNTING_NAME, MAX_NAMES, 'a name such as "physics"'),
        qos=_names(table["qos"], ACCOUNTING_NAME, MAX_NAMES, 'a name such as "long"'),
        rest=table["rest"].boolean(),
        job_submit=_job_submit(table["job_submit"], params),
        cgroups=table["cgroups"].boolean(),
    )
    if table["site"]:
        # The site's files decide the nodes and the accounting, so `with_site` reads the versions.
        return spec
    return replace(spec, versions=read_versions(table["versions"], params, spec.node_names, accounting=spec.accounting))


def require_slurm(value: Value, subject: str, what: str) -> None:
    if value and subject != SLURM:
        value.refuse(f'{what} needs a cluster, but the subject is {subject}; remove it, or set subject = "slurm"')


def _refuse_contradictions(table: Value) -> None:
    for key, option in (
        ("cpus", "(CPUs|Procs)="),
        ("memory", "(RealMemory)="),
        ("gpus", r"(Gres)=(?:\S*,)?gpu\b(?![.@+-])"),
    ):
        if table[key] and (found := re.search(rf"(?<!\S){option}", table["node_options"].string(), re.IGNORECASE)):
            table[key].refuse(f'"{key}" sets {found[1]}, and so does "node_options"; remove one')
    for key in _keys_that_need_accounting(table):
        if table["accounting"] and not table["accounting"].boolean():
            table[key].refuse(f'"{key}" needs accounting, but "accounting" is false; remove one')


def _keys_that_need_accounting(table: Value) -> list[str]:
    keys = [key for key in ("accounts", "qos") if table[key].items()]
    # Up to 24.11, slurmrestd loads its accounting paths by default, and exits if there is no slurmdbd.
    return [*keys, "rest"] if table["rest"].boolean() else keys


def _names(value: Value, form: re.Pattern[str], most: int, example: str) -> tuple[str, ...]:
    if len(value.items()) > most:
        value.refuse(f'"{value.key}" has more than {most} names; list fewer')
    for item in value.distinct():
        if not form.fullmatch(item.string()):
            item.refuse(f'{quoted(item.string())} cannot be in "{value.key}"; write {example}')
    return value.strings()


def _memory(value: Value) -> int | None:
    if not isinstance(value.raw, str):
        return value.integer(1, MAX_MEGABYTES) if value else None
    megabytes = parse_megabytes(value.raw)
    if not megabytes or megabytes > MAX_MEGABYTES:
        value.refuse(
            f'{quoted(value.raw)} will not do for "memory"; write whole megabytes such as 4000, '
            f'or a size such as "16G", up to "{MAX_MEGABYTES >> 20}T"'
        )
    return megabytes


def _gpus(value: Value) -> tuple[Gpus, ...]:
    if not isinstance(value.raw, str):
        return (Gpus(number),) if (number := value.integer(0, MAX_GPUS)) else ()
    gpus = []
    for text in value.raw.split(","):
        found = re.fullmatch(rf"(?:gpu:)?(?:({GPU_TYPE.pattern}):)?([1-9][0-9]{{0,5}})", text.strip())
        if not found:
            value.refuse(f'{quoted(value.raw)} will not do for "gpus"; write 2, "a100:4" or "a100:2,v100:1"')
        gpus.append(Gpus(int(found[2]), found[1] or ""))
    types = [each.type for each in gpus]
    if len(set(types)) < len(types) or (types[1:] and "" in types):
        value.refuse('with several kinds in "gpus", each needs a type of its own, as in "a100:2,v100:1"')
    if sum(each.count for each in gpus) > MAX_GPUS:
        value.refuse(f'"gpus" adds up to more than {MAX_GPUS} for each node; ask for fewer')
    return tuple(gpus)


def _job_submit(value: Value, params: Choices) -> str:
    if "\n" in value.string() or "function " in value.string():
        value.refuse('"job_submit" is the path of a Lua file; list that file in "include", or write it in "setup"')
    return read_template(value, params)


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
