"""The rules about what a test cluster lacks unless the header asks for it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from crossver.domain.outcomes.caveats.image import named
from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row
from crossver.domain.outcomes.cluster_text import unusable_nodes
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.cluster_layout import CGROUP_CPUS
from crossver.domain.reproducers.model import DEFAULT_CPUS, Registration
from crossver.domain.sites import site_of
from crossver.domain.text.plurals import counted

_SUBMITS = r"(?:^#SBATCH|\b(?:sbatch|srun|salloc)\b)(?: +(?:-\S{1,200}(?: +[^\s;|&-]\S{0,200})?|\\\n)){0,40}? +"

_NEEDS_ACCOUNTING = Pattern(
    r"accounting storage is disabled|not running a supported accounting_storage plugin|Problem talking to database",
    r"has an invalid (?:Allow|Deny)?QOS|no QOS on the system|running with a database but",
    r"only run this with accounting_storage|slurmdbd is required",
    ignore_case=True,
)
_ACCOUNTING_OPTION = Pattern(
    r"(?<![\w-])(--(?:qos|account|wckey))[= ]", rf"{_SUBMITS}(-[Aq])(?![a-z]{{0,3}}-)", r"\b(S[A-Z]+_(?:QOS|ACCOUNT))="
)
_ACCOUNTING_SETTING = Pattern(
    r"\b((?:Allow|Deny)(?:Qos|Accounts)|QOS|AccountingStorageEnforce|PriorityWeight(?:Fairshare|QOS|Assoc))=",
    r"\bpreempt/qos",
    ignore_case=True,
)
_SHARES = Pattern(r"\bsshare\b(?! +(?:--help|--usage|--version|-V))")

_READS_RECORDS = Pattern(r"\b(?:sacct|sreport)\b(?! +(?:--help|--usage|--version|-V|-e\b))")
_SETTLES = Pattern(r"\bcluster +settle\b")
_UNSETS_TOKEN = Pattern(r"\b(?:unset|env +-u) .*\bSLURM_JWT\b")
_TOKEN_REFUSED = Pattern("auth/jwt is not supported for use with srun", r"^srun: error: Task launch for .* failed")

_NO_BINDING = "lacks support for cpu binding"
_BINDS = Pattern(r"--(?:cpu|mem)[-_]bind\b|\bSLURM_CPU_BIND")
_READS_AFFINITY = Pattern(
    r"\b(?:Cpus_allowed|sched_getaffinity|taskset +-c?p|numactl +(?:-s|--show)|nproc\b(?! +--all))"
)
_BINDING_FAILED = Pattern(r"sched_setaffinity.{0,80}Invalid argument|task_g_set_affinity|task_p_pre_launch error")


class _Lack(NamedTuple):
    """Something that a job may ask for, and that a test cluster has only if its header says so."""

    refusal: Pattern
    what: str
    key: str
    setting: str = ""
    """If the configuration has this setting, its author has chosen what there is, and a refusal is a real answer."""


_LACKS = (
    _Lack(Pattern("Memory specification can not be satisfied"), "too little memory", '"memory"'),
    _Lack(Pattern("CPU count per node can not be satisfied"), "too few CPUs on a node", '"cpus"'),
    _Lack(Pattern("More processors requested than permitted"), "too few CPUs", '"cpus" or "nodes"', "Max"),
    _Lack(Pattern("Node count specification invalid"), "too few nodes", '"nodes"', "Nodes=\\d"),
    _Lack(Pattern("invalid partition specified"), "no such partition", '"conf_lines"'),
    _Lack(Pattern("Invalid generic resource"), "no GPUs or other generic resources", '"gpus"', "Gres"),
    _Lack(Pattern("Invalid feature specification"), "no features", '"node_options"', "Feature"),
    _Lack(Pattern("Invalid node name specified"), "no node of that name", '"names"'),
    _Lack(Pattern("Invalid license specification"), "no licenses", '"conf"', "Licenses"),
    _Lack(Pattern("Temporary disk specification can not"), "too little temporary disk", '"node_options"'),
)
_SUBMISSION_ERROR = Pattern(r"^(?:sbatch|srun|salloc): (?!error: Unable to create step).*")
_TOO_SMALL = Pattern(r"Requested (?:node|partition) configuration (?:is )?not available")
_WAITS_FOR_MORE = ("PartitionConfig", "PartitionNodeLimit", "Resources", "BadConstraints")
_PARTITION_LIMIT = Pattern(
    r"\b(?:M(?:ax|in)(?:Nodes|Time|CPUs\w+|Mem\w+)|(?:Allow|Deny)\w+)=|\bState=(?:DOWN|DRAIN|INACTIVE)",
    ignore_case=True,
)

_UNKNOWN_NAME = Pattern(r"^(?:Node|Partition) ([\w.-]{1,64}) not found$", r"\bInvalid user(?: id)?: ([\w.-]{1,64})$")
_QUERIED_NAME = Pattern(
    r"\b(?:sinfo|squeue)\b[^|;&\n]{0,200} (?:-p ?|--partition[= ])([\w.-]{1,64})",
    r"\bsinfo\b[^|;&\n]{0,200} (?:-n ?|--nodes[= ])([\w.-]{1,64})(?![\w.\[-])",
)
_CHANGES_THE_CLUSTER = Pattern(r"\bscontrol +(?:create|delete)|slurm\.conf|SLURM_CONF")

_STARTS_TASKS = Pattern(r"\bsrun\b|--array\b")
_CHOOSES_AN_ORDER = Pattern(r"\b(?:sinfo|squeue|scontrol|sacct|sacctmgr|sprio|sshare|sort|env|printenv)\b")


def accounting(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    # A site's cell lacks accounting only if the site does.
    if cell.script.slurm.accounting or cell.script.slurm.site or "slurmdbd" in cell.script.packages:
        return
    lacks, remedy = "the test cluster has no accounting", "Put accounting = true under [slurm] in the header"
    with_names = f'{remedy}, with "accounts" and "qos" for the names that should exist'
    if message := _NEEDS_ACCOUNTING.first_in(cell.output):
        if not cell.expects(message):
            yield (f"{lacks}, and so no QOS", with_names) if "qos" in message.lower() else (lacks, remedy)
    elif "accounting_storage/slurmdbd" in cell.settings:
        if not _refused_a_setting(cell):
            yield f"{lacks}, so no slurmdbd answers", remedy
    elif cell.behaviour.jobs and (
        asked := _ACCOUNTING_OPTION.first_in(cell.code) or _ACCOUNTING_SETTING.first_in(cell.settings)
    ):
        yield f"{lacks}, so {asked} is not checked against any account or QOS", with_names
    elif cell.behaviour.nodes and _SHARES.first_in(cell.code):
        yield f"{lacks}, so sshare has nothing to list", remedy


def late_records(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if not (cell.script.slurm.accounting and cell.behaviour.jobs and _READS_RECORDS.first_in(cell.code)):
        return
    # If every version listed a job, and listed it alike, the records were there in time.
    alike = "<job" in cell.behaviour.stdout and all(other.behaviour.stdout == cell.behaviour.stdout for other in row)
    if not (alike or _SETTLES.first_in(cell.all_code)):
        yield (
            "sacct lists a job only a moment after it ran, so one may still be missing here",
            'Put "cluster settle" between the job and the command that reads its record',
        )


def token(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    message = cell.script.slurm.rest and _TOKEN_REFUSED.first_in(cell.output)
    if message and not (cell.expects(message) or _UNSETS_TOKEN.first_in(cell.code)):
        yield "the cell sets SLURM_JWT for REST, and srun starts no step with a token", "Unset SLURM_JWT before srun"


def _refused_a_setting(cell: Measurement) -> bool:
    """Tells whether the cluster failed before it looked for a database, as it would on any machine."""
    return cell.behaviour.status is Status.SETUP_FAILED or bool(
        re.search("Unable to process configuration file|cannot create .* context|Invalid parameter", cell.output)
    )


def cpu_binding(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    # An option that srun refuses starts no job, and is refused on any cluster.
    binds = _NO_BINDING in cell.output or _BINDS.first_in(cell.code) or _READS_AFFINITY.first_in(cell.code)
    if not (cell.behaviour.jobs and binds):
        return
    cpus = cell.script.slurm.cpus
    if cell.script.slurm.cgroups:
        site = site_of(cell.script)
        if not (all(node.has_real_cpus for node in site.nodes) if site else cpus <= CGROUP_CPUS):
            yield (
                f"a node has more CPUs than the virtual machine's {CGROUP_CPUS}, so no task is confined to its own",
                f"Ask on a cluster whose nodes have at most {CGROUP_CPUS} CPUs",
            )
    elif not re.search(r"TaskPlugin=.*affinity", cell.settings, re.IGNORECASE):
        if not cell.expects(_NO_BINDING):
            yield (
                "the test cluster has TaskPlugin=task/none, so no task is bound to CPUs",
                'Put conf = { TaskPlugin = "task/affinity" } under [slurm] in the header',
            )
    elif cpus > DEFAULT_CPUS or _BINDING_FAILED.first_in(cell.messages):
        yield (
            f"a node's {cpus} CPUs are stand-ins, and a task can be bound only to those that the host really has",
            'Set "cpus" under [slurm] to no more than the host has',
        )


def size(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    said = "\n".join(_SUBMISSION_ERROR.all_in(cell.output))
    reasons = [reason for reason in cell.logs.pending if reason in _WAITS_FOR_MORE]
    if not (said or reasons) or cell.script.slurm.site or _asks_about_refusals(cell):
        return
    lacks = [lack for lack in _LACKS if lack.refusal.first_in(said)]
    for lack in lacks:
        if not (lack.setting and re.search(lack.setting, _configured(cell), re.IGNORECASE)):
            yield f"a job was refused because the test cluster has {lack.what}", _remedy(cell, lack.key)
    if "reservation is invalid" in said and "create res" not in cell.all_code.lower():
        yield "a job was refused because the test cluster has no reservations", 'Make one with "scontrol create"'
    # A job also waits for a node that has drained, or because of a limit that the header has set.
    if any(unusable_nodes(cell.behaviour.nodes or ())) or _PARTITION_LIMIT.first_in(cell.settings):
        return
    keys = '"nodes", "cpus", "memory" or "gpus"'
    if reasons:
        yield f"a job stayed PENDING ({', '.join(reasons)}) because {_describe_size(cell)}", _remedy(cell, keys)
    elif not lacks and _TOO_SMALL.first_in(said):
        yield f"a job could not start because {_describe_size(cell)}", _remedy(cell, keys)


def unknown_names(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    # The author of a header with expectations, or with a site, knows which names there are.
    is_chosen = cell.expectations or cell.script.slurm.site
    if not cell.behaviour.nodes or is_chosen or _CHANGES_THE_CLUSTER.first_in(cell.all_code):
        return
    known = {"all", *cell.script.slurm.node_names, *re.findall(r"[\w.-]+", cell.settings)}
    asked = dict.fromkeys((*_UNKNOWN_NAME.all_in(cell.output), *_QUERIED_NAME.all_in(cell.code)))
    if names := [name for name in asked if name not in known]:
        yield (
            f"the test cluster has no node, partition or user called {named(names)}",
            'Add it with "names", "conf_lines" or "users" under [slurm] in the header',
        )


def line_order(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    ours = cell.behaviour
    if not (ours.jobs and _STARTS_TASKS.first_in(cell.code)):
        return
    others = [each.behaviour for each in row if each.behaviour != ours]
    # The order in which a command lists things is the version's own choice.
    if _CHOOSES_AN_ORDER.first_in(cell.code):
        others = [each for each in others if each.stdout == ours.stdout]
    if others and with_sorted_lines(ours) in map(with_sorted_lines, others):
        yield (
            "another version differs only in the order of its lines, and srun and its tasks print in no fixed order",
            "Put unordered = true in the header",
        )


def _asks_about_refusals(cell: Measurement) -> bool:
    """Tells whether the header holds nodes back, or expects a job to be refused or to wait."""
    cluster = cell.script.slurm
    if cluster.registration is not Registration.STATIC or cluster.started not in (None, cluster.nodes):
        return True
    words = ("submission failed", "Unable to allocate", "allocation failure", "Invalid generic", "PENDING", "not avail")
    refusals = (text for lack in _LACKS for text in lack.refusal.all_in(cell.output))
    waits = any("PENDING" in (each.jobs or ()) for each in cell.expectations)
    return waits or any(map(cell.expects, (*words, *refusals)))


def _configured(cell: Measurement) -> str:
    return f"{cell.settings}\n{'Gres' if cell.script.slurm.gpus else ''}"


def _describe_size(cell: Measurement) -> str:
    nodes, cluster = counted(len(cell.behaviour.nodes or ()), "node"), cell.script.slurm
    reshaped = re.search("CPUs|Sockets|Cores|Threads", cell.settings, re.IGNORECASE)
    return f"it asks for more than is free on the test cluster's {nodes}" + (
        "" if reshaped else f" of {counted(cluster.cpus, 'CPU')}"
    )


def _remedy(cell: Measurement, keys: str) -> str:
    if cell.reproducer.fitting:
        return f"Fitting did not cover this, so set {keys} under [slurm] in a header, or ask for less"
    return f"Put fit = true in the header, or set {keys} under [slurm]"
