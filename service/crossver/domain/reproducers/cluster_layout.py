"""Where a cell's cluster keeps its files, and the settings that every such cluster needs, whoever configured it."""

CONTROLLER = "ctl"
FOLDER = "/etc/slurm"
LOGS = "/var/log/slurm"
SPOOL = "/var/spool/slurm"
MUNGE_SOCKET = "/run/munge/munge.socket.2"

FIRST_JOB = 730001
"""A script is unlikely to print such a number for another reason, so job ids are safe to mask."""

CGROUP_MEGABYTES = 512
"""A node with cgroups has this much memory unless its header says otherwise, so that `--mem` is a limit."""
CGROUP_CPUS = 2
"""A virtual machine has this many CPUs. The jobs of a node with more cannot be confined to theirs."""

AUTH_INFO = f"socket={MUNGE_SOCKET}"
PATHS = {
    "StateSaveLocation": f"{SPOOL}/ctl",
    "SlurmdSpoolDir": f"{SPOOL}/%h",
    "SlurmctldPidFile": "/run/slurmctld.pid",
    "SlurmdPidFile": "/run/slurmd-%h.pid",
    "SlurmctldLogFile": f"{LOGS}/slurmctld.log",
    "SlurmdLogFile": f"{LOGS}/slurmd-%h.log",
    "PlugStackConfig": f"{FOLDER}/plugstack.conf",
}
SCHEDULER_TIMERS = "batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1"
MIN_JOB_AGE = "86400"
"""Ended jobs are part of the outcome, however long the script runs."""

SLURMDBD_SETTINGS = {
    "DbdHost": CONTROLLER,
    "SlurmUser": "root",
    "AuthInfo": AUTH_INFO,
    "LogFile": f"{LOGS}/slurmdbd.log",
    "PidFile": "/run/slurmdbd.pid",
    "StorageType": "accounting_storage/mysql",
    "StorageHost": "localhost",
    "StorageUser": "root",
}
JWT_KEY = f"{FOLDER}/jwt.key"
JWT_SETTINGS = {"AuthAltTypes": "auth/jwt", "AuthAltParameters": f"jwt_key={JWT_KEY}"}


def merge_options(own: str, default: str) -> str:
    """Adds to a list such as "a=1,b" each default option that it does not name."""
    options = [option for option in own.split(",") if option]
    named = {option.partition("=")[0].strip().lower() for option in options}
    return ",".join([*options, *(option for option in default.split(",") if option.partition("=")[0] not in named)])
