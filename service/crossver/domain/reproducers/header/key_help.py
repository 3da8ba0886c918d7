"""An example and a short explanation of each key of a header, for someone who has not read the manual."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from crossver.domain.reproducers.header.keys import CLUSTER_KEYS, KEYS, TABLES
from crossver.domain.reproducers.model import DEFAULT_CPUS, DEFAULT_SETUP_TIMEOUT, DEFAULT_TIMEOUT

_ONLY_IN_FILES = ("name", "include", "checkout", "site")
_EXAMPLES = {
    "title": ('"Does my job start?"', "The question, as the pages show it."),
    "label": ('"with ${MODE}"', "Names each row, from its [params]."),
    "link": ('"https://example.org/bug"', "Leads to the background."),
    "tags": ('["upgrade"]', "Words to filter the matrix by."),
    "subject": ('"slurm"', "What is tested, if the script does not show it."),
    "targets": ('["slurm@24.11.."]', "Allows only these versions."),
    "timeout": ("120", f"Seconds that the script may take; otherwise {DEFAULT_TIMEOUT}."),
    "setup_timeout": ("600", f"Seconds that build and setup may each take; otherwise {DEFAULT_SETUP_TIMEOUT}."),
    "user": ('"root"', "Runs the script as root, and not as tester."),
    "packages": ('["python3"]', "More packages of the image's distribution."),
    "conda": ('["jq"]', "Packages from conda-forge."),
    "pypi": ('["pytest"]', "Packages from PyPI, with one Python for every version."),
    "build": ('"echo 1 > built.txt"', "Commands that run once for each version, and not for each row."),
    "checks": ('"tap"', "Compares the checks that the script reports, and not its output."),
    "vm": ("true", "Runs the script in a virtual machine, where root can mount and load modules."),
    "setup": ('"echo 1 > input.txt"', "Commands that run first, as root."),
    "terminal": ("true", "Runs the script on a terminal."),
    "unordered": ("true", "Ignores the order of the output's lines."),
    "race": ('"the epilog races the job"', "Says why the outcome may vary."),
    "fit": ("true", "Fits the Slurm cluster to the script, as without a header."),
    "params": ('[params]\nMODE = ["a", "b"]', "Runs the script once for each value, which it finds in $MODE."),
    "exclude": ('[[exclude]]\nMODE = "b"', "Leaves out some rows of [params]."),
    "mask": ("[[mask]]\nname = \"elapsed\"\npattern = '\\d+ ms'", "Hides text that differs from run to run."),
    "expect": ("[[expect]]\nexit_code = 0", "Makes it a test, which passes or fails."),
    "documented": ('[[documented]]\nsource = "man sbatch"\nexit_code = 0', "Compares it with a manual's claim."),
    "slurm": ("[slurm]", "Describes the Slurm cluster, with the keys that follow."),
}
_CLUSTER_EXAMPLES = {
    "nodes": ("2", "How many nodes there are."),
    "started": ("1", "How many of them boot."),
    "node_options": ('"Features=fast"', "Added to each node's definition."),
    "conf": ("{ MaxArraySize = 10 }", "Settings of slurm.conf."),
    "conf_lines": ('["PartitionName=short Nodes=ALL"]', "Whole lines of slurm.conf."),
    "plugstack": ('["optional /case/plugin.so"]', "The lines of plugstack.conf."),
    "registration": ('"dynamic"', "How nodes join: static, future or dynamic."),
    "names": ('["gpu01"]', "Names for the first nodes, in place of n1, n2 and so on."),
    "cpus": ("8", f"The CPUs of each node; otherwise {DEFAULT_CPUS}."),
    "memory": ('"16G"', "The memory of each node."),
    "gpus": ('"a100:4"', "The GPUs of each node. Slurm schedules them, but nothing computes."),
    "users": ('["alice"]', "More Unix users."),
    "accounting": ("true", "Starts slurmdbd, so that sacct works."),
    "accounts": ('["physics"]', "Accounts that every user may use."),
    "qos": ('["long"]', "QOS that every user may use."),
    "rest": ("true", "Starts slurmrestd."),
    "cgroups": ("true", "Confines jobs with real cgroups, in a virtual machine."),
    "job_submit": ('"job_submit.lua"', "A Lua plugin, which setup must write."),
    "versions": ('{ nodes = "slurm@24.11" }', "The roles that start on another version, until `cluster upgrade`."),
}


@dataclass(frozen=True, slots=True)
class KeyHelp:
    lines: str
    """These are typed into the header as they are."""
    meaning: str


def key_help() -> dict[str, list[KeyHelp]]:
    """Groups the keys that a typed script may have under headings, in an order that a header may have them in."""
    return {
        "Plain keys, which come first": _help((key for key in KEYS if key not in TABLES), _EXAMPLES),
        "The Slurm cluster": [*_help(["slurm"], _EXAMPLES), *_help(CLUSTER_KEYS, _CLUSTER_EXAMPLES)],
        "Rows, masks and expectations": _help((key for key in TABLES if key != "slurm"), _EXAMPLES),
    }


def _help(keys: Iterable[str], examples: Mapping[str, tuple[str, str]]) -> list[KeyHelp]:
    found = []
    for key in keys:
        if key not in _ONLY_IN_FILES:
            example, meaning = examples[key]
            toml = example if key in TABLES else f"{key} = {example}"
            found.append(KeyHelp("\n".join(f"# {line}" for line in toml.split("\n")), meaning))
    return found
