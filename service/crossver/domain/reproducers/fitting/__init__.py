"""Fits a cluster to a script, by writing the keys of the header that its author would have had to write."""

import re
from collections.abc import Sequence

from crossver.domain.reproducers.cluster_limits import ACCOUNTING_NAME, USER_NAME
from crossver.domain.reproducers.fitting.draft import Draft
from crossver.domain.reproducers.fitting.hardware import fit_hardware, largest
from crossver.domain.reproducers.fitting.scanning import Usage, scan
from crossver.domain.reproducers.fitting.values import features_in, names_in, resources_in
from crossver.domain.reproducers.model import Fitting, Script, User
from crossver.domain.toml.values import Value

_NEED_ACCOUNTING = frozenset({"sacct", "sacctmgr", "sshare", "sreport", "sstat"})
_NEED_PRIORITIES = frozenset({"sprio", "sshare"})
_DEFAULT_ACCOUNT, _DEFAULT_QOS = "test", "normal"
_PARTITION_NAME = re.compile(r"(?!(?i:default)$).+")
_ANY_NAME = re.compile(".+")
_SIZES_A_JOB = re.compile(r"(?:nodes|nodelist|mem|gres|partition|qos|constraint|licenses)$|ntasks|cpus-|gpus|mem-per-")


def fit_cluster(script: Script, header: Value) -> Fitting | None:
    """Returns None if the script needs nothing more than it has. `script` is what the header alone gives."""
    usage, draft = scan(script.body.decode(errors="replace")), Draft(header)
    if usage.incomplete:
        draft.note_unmet("the rest of a script this long or this deeply nested")
    fit_hardware(draft, usage, script.slurm)
    _fit_features(draft, usage)
    _fit_partitions(draft, usage)
    _fit_licences(draft, usage)
    if script.slurm.accounting or draft.is_open("accounting"):
        _fit_accounting(draft, usage, is_on=script.slurm.accounting)
    if usage.programs & _NEED_PRIORITIES:
        draft.set_conf("PriorityType", "priority/multifactor", "priority/multifactor")
    _fit_users(draft, usage)
    _note_the_impossible(draft, usage)
    return draft.fitting()


def _names(usage: Usage, option: str) -> list[str]:
    """Lists the names that an option is given, except for those of things that the script creates itself."""
    names = (name for value in usage.values_of(option) for name in names_in(value))
    return [name for name in dict.fromkeys(names) if (option, name.lower()) not in usage.created]


def _listed(one: str, several: str, names: Sequence[str]) -> str:
    return f"{several if names[1:] else one} {' '.join(names)}"


def _fit_features(draft: Draft, usage: Usage) -> None:
    wanted = (name for key in ("constraint", "prefer") for value in usage.values_of(key) for name in features_in(value))
    if features := draft.usable("feature", wanted, _ANY_NAME):
        draft.add_node_option("Features", ",".join(features), _listed("feature", "features", features))


def _fit_partitions(draft: Draft, usage: Usage) -> None:
    names = draft.usable("partition", (name for name in _names(usage, "partition") if name != "all"), _PARTITION_NAME)
    if added := [name for name in names if draft.add_partition(name)]:
        draft.note(_listed("partition", "partitions", added))


def _fit_licences(draft: Draft, usage: Usage) -> None:
    lists = (re.sub("[;|]", ",", value).replace("*", ":") for value in usage.values_of("licenses"))
    counts = {name: count for (name, kind), count in largest(map(resources_in, lists)).items() if not kind}
    if licences := [f"{name}:{counts[name]}" for name in draft.usable("licence", counts, _ANY_NAME)]:
        draft.set_conf("Licenses", ",".join(licences), _listed("licence", "licences", licences))


def _fit_accounting(draft: Draft, usage: Usage, *, is_on: bool) -> None:
    # The database keeps these names in lower case.
    accounts, qos = (
        draft.usable(words, (name.lower() for name in _names(usage, option)), ACCOUNTING_NAME)
        for option, words in (("account", "account"), ("qos", "QOS"))
    )
    if not is_on and (accounts or qos or usage.programs & _NEED_ACCOUNTING):
        draft.set_key("accounting", True, "accounting")
    if accounts := [name for name in accounts if name != _DEFAULT_ACCOUNT]:
        draft.set_key("accounts", accounts, _listed("account", "accounts", accounts))
    if qos := [name for name in qos if name != _DEFAULT_QOS]:
        draft.set_key("qos", qos, _listed("QOS", "QOS", qos))


def _fit_users(draft: Draft, usage: Usage) -> None:
    if users := draft.usable("user", filter(USER_NAME.fullmatch, usage.users), USER_NAME):
        draft.set_key("users", users, _listed("user", "users", users))
    if usage.terminal:
        draft.set_top_key("terminal", True, "a terminal")
    if usage.administration:
        draft.set_top_key("user", User.ROOT.value, f"run as root for {usage.administration}")


def _note_the_impossible(draft: Draft, usage: Usage) -> None:
    for name in _names(usage, "reservation"):
        draft.note_unmet(f"the reservation {name}")
    for name in _names(usage, "clusters"):
        if name not in ("all", "crossver"):
            draft.note_unmet(f"the cluster {name}")
    # A step's variables are mostly those that Slurm set for its job, which has been fitted already.
    jobs = (each for request in usage.requests if not request.is_step for each in request.components)
    if unknown := {f"--{name}": None for job in jobs for name in job if "$" in job[name] and _SIZES_A_JOB.match(name)}:
        draft.note_unmet(f"a variable in {', '.join(unknown)}")
