"""From the supervisor's reports to an observation.

| report | left when |
|---|---|
| `fault` | the plumbing failed |
| `failed`, `failure` | a daemon did not come up: its name with `ended` or `silent`, and what it printed |
| `booted` | the script is about to start |
| `submitted` | sbatch printed the id of a script that is a job |
| `exit`, `timed-out` | the script ended, or was ended |
| `settled`, `read` | the cluster settled; `nodes`, `states` and `jobs` are whole |
| `timeline`, `watched` | the nodes' states changed; the watch ended, after so many milliseconds |
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes import masks
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Cluster, Limit, Observation, Status
from crossver.domain.reproducers.model import Script
from crossver_workers.sandbox.interface import Capture
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm import logs
from crossver_workers.subjects.slurm.configuration import FIRST_JOB
from crossver_workers.subjects.slurm.listings import ListedJob, parse_jobs, parse_nodes
from crossver_workers.subjects.slurm.timelines import parse_timeline

_FURTHEST_TIME = timedelta(days=368)
"""A job without a time limit is shown to end a year after it starts."""

_UNLISTED_JOBS = 100
"""A job that was refused or only tested takes an id too, and may print it."""

_NOT_SLURM = re.compile(r"^(unshare|nsenter|hostname|RTNETLINK|Error)\b|Resource temporarily unavailable", re.MULTILINE)
"""A node that could not be given a network, or a host out of processes, says nothing about a version."""


def observe(script: Script, capture: Capture, began: date) -> Observation:
    if failure := scripts.failed_setup(script, capture):
        return failure
    reports = {name: as_text(content) for name, content in capture.reports.items()}
    cluster, jobs = _cluster(reports)
    if "booted" in reports:
        observation = _ran(capture, reports, cluster, jobs)
    else:
        observation = Observation(Status.CLUSTER_FAILED, None, b"", _refusal(capture, reports), capture.limits_hit)
    volatile = {
        masks.DAYS: (began.isoformat(), (began + _FURTHEST_TIME).isoformat()),
        masks.JOB: _job_ids(jobs, observation),
        masks.ADDRESS: tuple(dict.fromkeys(reports.get("addresses", "").split())),
        masks.MEMORY: tuple(reports.get("memory", "").split()),
    }
    evidence = {**scripts.setup_evidence(capture), **logs.split_logs(reports.get("logs", ""))}
    if calls := capture.reports.get("calls"):
        evidence["cluster-calls.log"] = calls
    if waiting := re.findall(r"^(JobId=\d+).*\n +(JobState=PENDING .*)", reports.get("jobs", ""), re.MULTILINE):
        evidence["pending-jobs.txt"] = "".join(f"{job} {why}\n" for job, why in waiting[:50]).encode()
    if (watched := _number(reports.get("watched", ""))) is not None:
        timeline = parse_timeline(reports.get("timeline", ""), watched, cluster.nodes if cluster else ())
        observation = replace(observation, timeline=timeline)
    return replace(observation, volatile=volatile, evidence=evidence)


def _refusal(capture: Capture, reports: Mapping[str, str]) -> bytes:
    """What Slurm said. Where it said nothing wrong, the machine is to blame."""
    daemon, _, ending = reports.get("failed", "").strip().partition(" ")
    said = reports.get("failure", "")
    if daemon and not _NOT_SLURM.search(said) and (complaint := logs.complaint(said)):
        return complaint.encode()
    causes = [
        reports.get("fault", ""),
        daemon and f"{daemon} {'ended' if ending == 'ended' else 'was not ready in time'}",
        *(f"it reached the cap on {limit}" for limit in capture.limits_hit),
        (said or reports.get("supervisor") or as_text(capture.stderr))[-1000:],
    ]
    raise SandboxError(f"the cluster did not start: {'; '.join(cause.strip() for cause in causes if cause.strip())}")


def _cluster(reports: Mapping[str, str]) -> tuple[Cluster | None, list[ListedJob]]:
    if "read" not in reports:
        return None, []
    try:
        nodes, jobs = parse_nodes(reports["nodes"], reports["states"]), parse_jobs(reports["jobs"])
    except (KeyError, ValueError):
        # A listing that a cap cut short, or a root script overwrote, must not pass for a cluster without drains.
        return None, []
    return Cluster(nodes, tuple(listed.job for listed in jobs), "settled" in reports), jobs


def _ran(capture: Capture, reports: Mapping[str, str], cluster: Cluster | None, jobs: list[ListedJob]) -> Observation:
    recorded = _number(reports.get("exit", ""))
    # With no record, a cap or the script itself ended the supervisor.
    exit_code = scripts.exit_code_of(capture) if recorded is None else recorded
    timed_out = "timed-out" in reports or exit_code is None
    submitted = _number(reports.get("submitted", ""))
    if submitted is not None and recorded is not None:
        statuses = [listed.exit_status for listed in jobs if listed.submission == submitted]
        exit_code = None if None in statuses else max(filter(None, statuses), default=0 if statuses else None)
    return Observation(
        Status.TIMED_OUT if timed_out else Status.COMPLETED,
        None if timed_out else exit_code,
        capture.stdout,
        capture.stderr,
        tuple(limit for limit in Limit if limit in capture.limits_hit or (limit is Limit.TIME and timed_out)),
        cluster,
    )


def _number(report: str) -> int | None:
    found = re.match(r"[0-9]{1,10}", report)
    return int(found[0]) if found else None


def _job_ids(jobs: list[ListedJob], observation: Observation) -> tuple[str, ...]:
    """Listed jobs first, so that their names do not depend on what else was printed.

    Ids from another FirstJobId are left alone: they could be any number in the text.
    """
    listed = [listed.id for listed in jobs if listed.id >= FIRST_JOB]
    printed = re.findall(rb"(?<!\d)\d{6}(?!\d)", observation.stdout + b"\n" + observation.stderr)
    last = max(listed, default=FIRST_JOB) + _UNLISTED_JOBS
    others = sorted({number for number in map(int, printed) if FIRST_JOB <= number <= last})
    return tuple(map(str, dict.fromkeys([*sorted(listed), *others])))
