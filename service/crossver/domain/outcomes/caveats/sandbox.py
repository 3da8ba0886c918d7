"""The rules about what a sandbox lacks, whatever its image holds."""

from collections.abc import Iterator

from crossver.domain.outcomes.caveats.model import Measurement, Pattern, Row
from crossver.domain.outcomes.cut_output import CAP_IN_WORDS
from crossver.domain.outcomes.observations import Limit, Status
from crossver.domain.reproducers.model import User
from crossver.domain.targets.model import SLURM

_REAL_MACHINE = "Try it on a real machine before you blame the version"
_VM = "Put vm = true in the header"
_DENIED = r"(?:operation not permitted|permission denied|must be (?:superuser|root)|only root)"

_MOUNT_FAILED = Pattern(
    r"(?:set ?up|find an?(?: unused| free)?|attach|open|no free) loop ?(?:back )?device",
    r"/dev/(?:loop[\w-]{0,10}|fuse)\b.{0,80}(?:no such|not permitted|denied|not found)",
    r"(?:open|access) ['\"‘]?/dev/(?:loop|fuse)",
    r"fuse: device not found",
    rf"(?<![\w/.'‘-])(?:u?mount(?:ing)?|fusermount3?|losetup|pivot_root|unshare)\b(?!['’/.]).{{0,200}}{_DENIED}",
    ignore_case=True,
)
_MOUNTS = Pattern(
    r"(?:^|[;&|(`'\"!]|\\n|\b(?:exec|sudo|if|then|do) )[ \t]{0,40}(?:/[\w/]{1,20}/)?mount +(?:-[^l]|[/$\"])",
    r"(?<![\w.>])mount ?\([^)]",
    r"\b(?:losetup|squashfuse|fusermount3?|CLONE_NEWNS|LOOP_SET_FD)\b|/dev/(?:loop|fuse)",
)
_NEEDS_A_DEVICE = Pattern(r"loop|squash|\.sqsh|\.sif\b|fuse|ext[234]|xfs|nfs|lustre", ignore_case=True)
"""A node's slurmd can mount a tmpfs and bind a folder, so only these are bound to fail."""
_OTHER_CAUSE = Pattern(
    r"No such file|not exist|not found|\bmissing\b|undefined symbol|Incompatible Slurm plugin", ignore_case=True
)
_NEEDS_REAL_ROOT = Pattern(
    rf"^(?:\S{{0,20}}/)?(mknod|date|chattr|nice|renice|chrt|ionice|sysctl|dmesg|swapon|modprobe): .{{0,200}}{_DENIED}",
    ignore_case=True,
)

_NO_CGROUPS = Pattern(
    r"/sys/fs/cgroup\b.{0,200}(?:No such file|Read-only|denied)",
    r"(?:unable to|cannot|can't|could not) \w+ .{0,80}/sys/fs/cgroup",
    r"cgroup namespace .{0,40} not mounted|unable to (?:create \w+ cgroup|initialize cgroup plugin)",
    r"CgroupPlugin=disabled (?:is set|in cgroup.conf)",
    r"load specified plugin name for (?:\w+/cgroup|cgroup/v\d)|cannot create cgroup context for cgroup/v\d",
    ignore_case=True,
)
_USES_CGROUPS = Pattern(r"\b(?:task|proctrack|jobacct_gather)/cgroup\b|\bConstrain\w+=yes", ignore_case=True)
_READS_CGROUPS = Pattern(r"/sys/fs/cgroup|/proc/[\w$]{1,20}/cgroup")
_MOUNTS_CGROUPS = Pattern(r"\bmount\b.{0,80}\bcgroup2?\b")
_LIMITS_MEMORY = Pattern(r"--mem(?:-per-cpu)?[= ]")

_NO_NETWORK = Pattern(
    # Slurm's own errors are left out. They are about the cluster's nodes, which a script may stop on purpose.
    r"^(?!.{0,200}(?:getaddrinfo\(|slurm_|_addr|Unable to resolve \"|error: (?:connect|Error connecting)))"
    r".{0,300}?(?:Temporary failure (?:in name resolution|resolving)|(?:ould not|nable to) resolve host"
    r"|bad address '|Network is unreachable|Name or service not known)",
)
_ELSEWHERE = Pattern(
    r"\b(?:https?|ftp|git|ssh|docker)://|/dev/(?:tcp|udp)/|\b(?:pip3?|conda|apt|apt-get|npm) +(?:install|update)",
    r"\b(?:ping|curl|wget|ssh|scp|rsync|nc|nslookup|git)\b.{0,200}\w\.\w",
)

_NO_TERMINAL = Pattern(
    r"Not using a pseudo-terminal|\bnot a (?:tty|terminal)\b",
    r"(?:stty|TIOC\w+|tcgetattr|standard input).{0,40}Inappropriate ioctl for device",
    r"/dev/tty\W{1,3}No such device or address",
)
_PTY = Pattern(r"\bsrun\b.{0,300} --pty\b")
_OWN_TERMINAL = Pattern(r"\bscript +-|\b(?:forkpty|openpty|pty\.spawn|unbuffer)\b")


def mounts(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if cell.has_own_kernel:
        return
    lacks = "a sandbox has no loop device, no FUSE and little privilege to mount"
    remedy = f"{_VM}, and mount as root"
    if _MOUNT_FAILED.first_in(cell.messages):
        yield f"a mount failed, and {lacks}", remedy
    # Some versions do not log what a prolog printed, and a plugin may fail without a word.
    elif (
        cell.went_wrong
        and cell.behaviour.status is not Status.SETUP_FAILED
        and (cell.behaviour.drained or not cell.output.strip())
        and _MOUNTS.first_in(cell.all_code)
        and _NEEDS_A_DEVICE.first_in(cell.all_code)
        and not _OTHER_CAUSE.first_in(cell.messages)
    ):
        yield f"the reproducer mounts a file system, and {lacks}", remedy


def privileges(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if (
        cell.script.user is User.ROOT
        and not cell.has_own_kernel
        and (program := _NEEDS_REAL_ROOT.first_in(cell.output))
    ):
        yield f"{program} was refused, and a sandbox's root has no power over devices or the kernel", _VM


def cgroups(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if cell.script.slurm.cgroups:
        if Limit.MEMORY in cell.limits_hit:
            yield (
                "the cell's own cap on memory ended it, and not Slurm's memory limit",
                "Use less memory, or raise the cap where the cell is measured, as in CROSSVER_CAPS=memory=4G",
            )
    elif not (cell.has_own_kernel and _MOUNTS_CGROUPS.first_in(cell.all_code)) and (text := _lack_of_cgroups(cell)):
        mount = 'cgroup2 on /sys/fs/cgroup in "setup"'
        otherwise = f"Mount {mount}" if cell.has_own_kernel else f"{_VM}, and mount {mount}"
        yield text, "Put cgroups = true under [slurm] in the header" if cell.script.subject == SLURM else otherwise


def _lack_of_cgroups(cell: Measurement) -> str:
    # A daemon that refuses a key of cgroup.conf says none of these things, and would refuse it on any machine.
    if _NO_CGROUPS.first_in(cell.messages):
        return "a sandbox has no cgroups, so whatever needs them fails"
    if cell.behaviour.jobs and _USES_CGROUPS.first_in(cell.settings):
        return "the configuration asks for cgroups, and a sandbox has none to confine a job with"
    if _READS_CGROUPS.first_in(cell.code) and cell.behaviour.status is Status.COMPLETED:
        return "the script reads cgroups, and a sandbox has none of its own"
    if cell.script.subject == SLURM and Limit.MEMORY in cell.limits_hit and _LIMITS_MEMORY.first_in(cell.code):
        return "a sandbox has no cgroups, so its own cap stopped the job, and not Slurm's memory limit"
    return ""


def network(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if _NO_NETWORK.first_in(cell.messages) and (not cell.behaviour.nodes or _ELSEWHERE.first_in(cell.all_code)):
        yield (
            "a sandbox has no network",
            'Bring what it fetches with the header\'s "packages" or, if the script is a file, its "include"',
        )


def terminal(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    message = _NO_TERMINAL.first_in(cell.output)
    unanswered = cell.behaviour.jobs and _PTY.first_in(cell.code) and not _OWN_TERMINAL.first_in(cell.all_code)
    if not cell.script.terminal and (not cell.expects(message) if message else unanswered):
        yield "the script ran without a terminal", "Put terminal = true in the header"
    if "No DISPLAY variable set" in cell.output and not cell.expects("DISPLAY"):
        yield "a sandbox has no X11 display", _REAL_MACHINE


def cut_output(cell: Measurement, row: Row) -> Iterator[tuple[str, str]]:
    if cell.cut:
        yield (
            f"{' and '.join(cell.cut)} past the first {CAP_IN_WORDS} was cut off, and is not compared",
            "Print less, or pipe the long part through tail or cksum",
        )
