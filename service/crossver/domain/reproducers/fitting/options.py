"""Reads the options of sbatch, srun and salloc from a command line, from `#SBATCH` lines and from variables."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

Options: TypeAlias = dict[str, str]
"""The last value of each option, by its full long name."""

_SHORT = {
    "A": "account",
    "B": "extra-node-info",
    "C": "constraint",
    "G": "gpus",
    "L": "licenses",
    "M": "clusters",
    "N": "nodes",
    "O": "overcommit",
    "S": "core-spec",
    "c": "cpus-per-task",
    "n": "ntasks",
    "p": "partition",
    "q": "qos",
    "w": "nodelist",
    "x": "exclude",
}
_SHORT_WITH_A_VALUE = "ABCDFGJLMNSTabcdeimnopqrtwx"
_SHORT_WITH_AN_OPTIONAL_VALUE = "IKk"

# These tables join the options of all versions. Options that fit nothing are listed too: their values must be
# skipped, and they make some abbreviations ambiguous.
_WITH_A_VALUE = """
    account acctg-freq bb bbf begin chdir cluster cluster-constraint clusters comment constraint container container-id
    container-type core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline delay-boot dependency
    distribution exclude extra extra-node-info gid gpu-bind gpu-freq gpus gpus-per-node gpus-per-socket gpus-per-task
    gres gres-flags hint job-name licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus
    network nodefile nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket partition
    power prefer priority profile qos reservation segment signal sockets-per-node switches tasks-per-node thread-spec
    threads-per-core time time-min tmp tres-bind tres-per-task uid wckey
"""
_OWN_WITH_A_VALUE = {
    "sbatch": "array batch error export export-file input open-mode output wait-all-nodes wrap",
    "salloc": "wait-all-nodes",
    "srun": """
        bcast-exclude cpu-bind cpu_bind epilog error export het-group ignore-signals input jobid mpi msg-timeout
        open-mode output pack-group prolog relative slurmd-debug task-epilog task-prolog threads wait
    """,
}
_WITHOUT_A_VALUE = """
    contiguous exclusive get-user-env help hold nice no-kill oom-kill-step overcommit oversubscribe quiet reboot
    spread-job spread-segments usage use-min-nodes verbose version x11
"""
_OWN_WITHOUT_A_VALUE = {
    "sbatch": "ignore-pbs no-requeue parsable propagate requeue test-only wait",
    "salloc": "bell immediate kill-command no-bell no-shell",
    "srun": """
        bcast compress disable-status exact immediate kill-on-bad-exit label multi-prog no-allocate overlap
        preserve-env propagate pty quit-on-interrupt resv-ports send-libs test-only unbuffered wait-for-children
    """,
}
_TAKES_A_VALUE = {
    program: dict.fromkeys(f"{_WITH_A_VALUE} {own}".split(), True)
    | dict.fromkeys(f"{_WITHOUT_A_VALUE} {_OWN_WITHOUT_A_VALUE[program]}".split(), False)
    for program, own in _OWN_WITH_A_VALUE.items()
}
_ALIASES = {"tasks-per-node": "ntasks-per-node", "cpu_bind": "cpu-bind", "cluster": "clusters"}

SUBMITTERS = frozenset(_TAKES_A_VALUE)

_PREFIXES = {"sbatch": "SBATCH_", "salloc": "SALLOC_", "srun": "SLURM_"}
_NAMED_LIKE_THEIR_VARIABLE = """
    account constraint cpus-per-gpu gpus gpus-per-node gpus-per-task gres mem-per-cpu mem-per-gpu partition qos
    reservation
"""
_VARIABLES = {name.upper().replace("-", "_"): name for name in _NAMED_LIKE_THEIR_VARIABLE.split()}
_VARIABLES["MEM_PER_NODE"] = "mem"
_VARIABLES_OF_SRUN = {
    "SLURM_NNODES": "nodes",
    "SLURM_NTASKS": "ntasks",
    "SLURM_NTASKS_PER_NODE": "ntasks-per-node",
    "SLURM_CPUS_PER_TASK": "cpus-per-task",
    "SRUN_CPUS_PER_TASK": "cpus-per-task",
    "SLURM_CPU_BIND": "cpu-bind",
}
_LONGEST_VALUE = 1000
_DIRECTIVE_WORD = re.compile(r"""(?>(?:[^\s"'#\\]|\\.|"[^"]*"|'[^']*')+)|#.*""")


def value_of(options: Options, name: str) -> str:
    """Returns an option's value, or "" if it is absent or absurdly long."""
    value = options.get(name, "")
    return value if len(value) <= _LONGEST_VALUE else ""


def read_command_line(program: str, arguments: Sequence[str]) -> list[tuple[Options, Sequence[str]]]:
    """Returns the options and the command of each component. Only a heterogeneous job has more than one."""
    components: list[list[str]] = [[]]
    for argument in arguments:
        if argument == ":":
            components.append([])
        else:
            components[-1].append(argument)
    return [_read_options(program, words) for words in components]


def read_directives(script: str) -> list[Options]:
    """Returns the options of each component of a batch script. As in sbatch, its first command ends them."""
    arguments: list[str] = []
    for line in script.split("\n"):
        if line.startswith("#SBATCH"):
            words = [word for word in _DIRECTIVE_WORD.findall(line.removeprefix("#SBATCH")) if word[0] != "#"]
            arguments += (":" if word.lower() in ("hetjob", "packjob") else re.sub("[\"']", "", word) for word in words)
        elif line.strip()[:1] not in ("", "#"):
            break
    return [options for options, _ in read_command_line("sbatch", arguments)] if arguments else []


def read_variables(program: str, variables: Mapping[str, str]) -> Options:
    known = {_PREFIXES[program] + name: option for name, option in _VARIABLES.items()}
    known |= _VARIABLES_OF_SRUN if program == "srun" else {}
    return {option: variables[name] for name, option in known.items() if name in variables}


def _read_options(program: str, words: Sequence[str]) -> tuple[Options, Sequence[str]]:
    """Reads options as getopt_long does, up to the first word that is not one."""
    options: Options = {}
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at] != "--":
        word, following = words[at], "".join(words[at + 1 : at + 2])
        read = _read_long if word.startswith("--") else _read_short
        at += 1 + read(program, word, following, options)
    return options, words[at + ("--" in words[at : at + 1]) :]


def _read_long(program: str, word: str, following: str, options: Options) -> bool:
    """Adds one long option, and tells whether it took the following word as its value."""
    known = _TAKES_A_VALUE[program]
    start, equals, value = word[2:].partition("=")
    names = [start] if start in known else [name for name in known if name.startswith(start)]
    if len(names) != 1:
        return False
    takes_following = known[names[0]] and not equals
    options[_ALIASES.get(names[0], names[0])] = following if takes_following else value
    return takes_following


def _read_short(program: str, word: str, following: str, options: Options) -> bool:
    """Adds a run of short options, and tells whether the last took the following word as its value."""
    for end, letter in enumerate(word[1:], 2):
        if letter in _SHORT_WITH_AN_OPTIONAL_VALUE:
            break
        if letter in _SHORT_WITH_A_VALUE or (letter, program) == ("W", "srun"):
            options[_SHORT.get(letter, letter)] = word[end:] or following
            return not word[end:]
        if letter in _SHORT:
            options[_SHORT[letter]] = ""
    return False
