"""Parses the nodes and jobs that Slurm's commands listed after the script ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from crossver.domain.outcomes.observations import Job, Node

_FINISHED = ("COMPLETED", "FAILED")
"""In any other state the job's script has not exited by itself, so Slurm's exit code of 0:0 means nothing."""


@dataclass(frozen=True, slots=True)
class ListedJob:
    id: int
    submission: int
    """This is the id that sbatch printed. All tasks of an array share it."""
    task: int
    job: Job

    @property
    def exit_status(self) -> int | None:
        """Returns the status as a shell would report it, or None if the job never finished."""
        if self.job.state not in _FINISHED:
            return None
        return 128 + self.job.signal if self.job.signal else self.job.exit_code


def parse_nodes(scontrol: str, sinfo: str) -> tuple[Node, ...]:
    """Combines the state flags from `scontrol show node` with the state name from `sinfo -o '%N %T'`."""
    words = dict(re.findall(r"^(\S+) (\S+)$", sinfo, re.MULTILINE))
    nodes = []
    for name, record in _records("NodeName", scontrol):
        flags = _field("State", record)
        # scontrol ends a reason with who set it, and when.
        reason = re.search(r"^ +Reason=(.*?)(?: \[[^\[\]\n]*@[^\[\]\n]*\])?$", record, re.MULTILINE)
        # sinfo leaves out a node that is in no partition.
        nodes.append(Node(name, words.get(name, flags.lower()), reason[1] if reason else None, "DRAIN" in flags))
    return tuple(sorted(nodes, key=lambda node: (len(node.name), node.name)))


def parse_jobs(scontrol: str) -> list[ListedJob]:
    """Parses the output of `scontrol show job`, and returns the jobs in the order of submission."""
    jobs = []
    for number, record in _records("JobId", scontrol):
        code, _, signal = _field("ExitCode", record).partition(":")
        job = Job(_field("JobState", record), int(code), int(signal), int(_field("Restarts", record)))
        # An array's own id goes to the task that starts last.
        array = re.match(r"JobId=\d+ ArrayJobId=(\d+) ArrayTaskId=(\d+)?", record)
        submission, task = (array[1], array[2] or 0) if array else (number, 0)
        jobs.append(ListedJob(int(number), int(submission), int(task), job))
    return sorted(jobs, key=lambda listed: (listed.submission, listed.task, listed.id))


def _records(key: str, listing: str) -> Iterator[tuple[str, str]]:
    for found in re.finditer(rf"^{key}=(\S+).*(?:\n +.*)*", listing, re.MULTILINE):
        yield found[1], found[0]


def _field(key: str, record: str) -> str:
    # The first line is skipped because it ends with the job's name, which the script chooses.
    found = re.search(rf" {key}=(\S+)", record.partition("\n")[2])
    if not found:
        raise ValueError(f"no {key} in {record!r}")
    return found[1]
