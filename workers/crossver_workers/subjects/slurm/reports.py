"""Turns the reports that supervise.sh writes into an observation.

| report | written when |
|---|---|
| `fault` | crossver's own setup of the cluster failed |
| `failed`, `failure` | a daemon did not start; they hold its name with `ended` or `silent`, and its output |
| `settings`, `workarounds` | a daemon called a setting obsolete; crossver made up for a fault of the image |
| `booted` | the script is about to start |
| `started` | the script, or its sbatch, was reached as its user |
| `submitted` | sbatch printed the id of a script that is a job |
| `exit`, `timed-out` | the script exited, or was killed at its time limit |
| `settled`, `read` | the cluster settled; the reports `nodes`, `states` and `jobs` are complete |
| `timeline`, `watched` | a node's state changed; sampling ended (it holds the duration in milliseconds) |
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes import masks
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import WORKAROUNDS, Cluster, Limit, Observation, Status
from crossver.domain.reproducers.cluster_layout import FIRST_JOB
from crossver.domain.reproducers.model import Script
from crossver_workers.sandbox.interface import Capture
from crossver_workers.subjects import scripts
from crossver_workers.subjects.slurm import logs
from crossver_workers.subjects.slurm.listings import ListedJob, parse_jobs, parse_nodes
from crossver_workers.subjects.slurm.sandbox_spec import BOOTED, EXITED
from crossver_workers.subjects.slurm.timelines import parse_timeline
from crossver_workers.subjects.starvation import raise_if_starved

# These are BOOT_SECONDS in daemons.sh and SETTLE_SECONDS in settling.sh.
_DAEMON_SECONDS = 40
_SETTLE_SECONDS = 30

_FURTHEST_TIME = timedelta(days=368)
"""A job without a time limit is shown to end a year after it starts."""

_UNLISTED_JOBS = 100
"""A job that was refused or only tested takes an id too, and may print it."""

_NOT_SLURM = re.compile(r"^(unshare|nsenter|hostname|RTNETLINK|Error)\b|Resource temporarily unavailable", re.MULTILINE)
"""These errors mean that a node got no network or the host ran out of processes. They say nothing about a version."""


def observe(script: Script, capture: Capture, began: date) -> Observation:
    """Takes the capture of a cell whose `setup`, if it has one, passed."""
    reports = {name: as_text(content) for name, content in capture.reports.items()}
    cluster, jobs = _cluster(reports)
    if BOOTED in reports:
        observation = _script_observation(capture, reports, cluster, jobs)
        if observation.status is Status.TIMED_OUT:
            raise_if_starved(capture, BOOTED, script.timeout, "the script timed out")
        elif "settled" not in reports:
            raise_if_starved(capture, EXITED, _SETTLE_SECONDS, "the cluster did not settle")
        scripts.require_start(script, capture, after_steps=True)
    else:
        raise_if_starved(capture, scripts.stage_after_setup(script), _DAEMON_SECONDS, "the cluster did not start")
        observation = Observation(Status.CLUSTER_FAILED, None, b"", _boot_errors(capture, reports), capture.limits_hit)
    volatile = {
        masks.DAYS: (began.isoformat(), (began + _FURTHEST_TIME).isoformat()),
        masks.JOB: _job_ids(jobs, observation),
        masks.ADDRESS: tuple(dict.fromkeys(reports.get("addresses", "").split())),
        masks.MEMORY: tuple(reports.get("memory", "").split()),
    }
    evidence = {**scripts.setup_evidence(capture), **logs.split_logs(reports.get("logs", ""))}
    if calls := capture.reports.get("calls"):
        evidence["cluster-calls.log"] = calls
    if workarounds := capture.reports.get("workarounds"):
        evidence[WORKAROUNDS] = workarounds
    if remarks := logs.setting_remarks(reports.get("settings", "")):
        evidence["settings.log"] = remarks.encode()
    if waiting := re.findall(r"^(JobId=\d+).*\n +(JobState=PENDING .*)", reports.get("jobs", ""), re.MULTILINE):
        evidence["pending-jobs.txt"] = "".join(f"{job} {why}\n" for job, why in waiting[:50]).encode()
    if (watched := _number(reports.get("watched", ""))) is not None:
        timeline = parse_timeline(reports.get("timeline", ""), watched, cluster.nodes if cluster else ())
        observation = replace(observation, timeline=timeline)
    return replace(observation, volatile=volatile, evidence=evidence)


def _boot_errors(capture: Capture, reports: Mapping[str, str]) -> bytes:
    """Returns Slurm's errors from a failed boot. If Slurm reported none, the host is at fault, and this raises."""
    daemon, _, ending = reports.get("failed", "").strip().partition(" ")
    output = reports.get("failure", "")
    if daemon and not _NOT_SLURM.search(output) and (errors := logs.startup_errors(output)):
        return errors.encode()
    causes = [
        reports.get("fault", ""),
        daemon and f"{daemon} {'ended' if ending == 'ended' else 'was not ready in time'}",
        *(f"it reached the cap on {limit}" for limit in capture.limits_hit),
        (output or reports.get("supervisor") or as_text(capture.stderr))[-1000:],
    ]
    raise SandboxError(f"the cluster did not start: {'; '.join(cause.strip() for cause in causes if cause.strip())}")


def _cluster(reports: Mapping[str, str]) -> tuple[Cluster | None, list[ListedJob]]:
    if "read" not in reports:
        return None, []
    try:
        nodes, jobs = parse_nodes(reports["nodes"], reports["states"]), parse_jobs(reports["jobs"])
    except (KeyError, ValueError):
        # A cap may cut a listing short, or a root script may overwrite it. That must not look like a cluster with no
        # drained nodes.
        return None, []
    return Cluster(nodes, tuple(listed.job for listed in jobs), "settled" in reports), jobs


def _script_observation(
    capture: Capture, reports: Mapping[str, str], cluster: Cluster | None, jobs: list[ListedJob]
) -> Observation:
    recorded = _number(reports.get("exit", ""))
    # If no exit code was recorded, a cap or the script itself killed the supervisor.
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
    """Returns the job ids to mask. Listed jobs come first, so that their masks do not depend on other output.

    Ids that start from a different FirstJobId are not masked, because they could be any number in the text.
    """
    listed = [listed.id for listed in jobs if listed.id >= FIRST_JOB]
    printed = re.findall(rb"(?<!\d)\d{6}(?!\d)", observation.stdout + b"\n" + observation.stderr)
    last = max(listed, default=FIRST_JOB) + _UNLISTED_JOBS
    others = sorted({number for number in map(int, printed) if FIRST_JOB <= number <= last})
    return tuple(map(str, dict.fromkeys([*sorted(listed), *others])))
