"""Reads a header's `[[expect]]` entries and its selectors."""

from crossver.domain.errors import InputError
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.header.cluster import require_slurm
from crossver.domain.reproducers.header.expect_checks import with_expected_checks
from crossver.domain.reproducers.header.keys import EXPECT_KEYS
from crossver.domain.reproducers.header.patterns import read_pattern
from crossver.domain.reproducers.header.rows import Choices, read_choices
from crossver.domain.reproducers.model import Expectation, Script
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.subjects import NameCheck
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value, suggestion

JOB_STATES = (
    *("PENDING", "RUNNING", "SUSPENDED", "COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED"),
    *("BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "COMPLETING", "CONFIGURING", "EXPEDITING", "LAUNCH_FAILED"),
    *("POWER_UP_NODE", "RECONFIG_FAIL", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESIZING", "RESV_DEL_HOLD"),
    *("REVOKED", "SIGNALING", "SPECIAL_EXIT", "STAGE_OUT", "STOPPED", "UPDATE_DB"),
)
_NODE_STATES = (
    *("idle", "allocated", "mixed", "completing", "down", "drained", "draining", "fail", "failing", "future"),
    *("inval", "maint", "unknown", "blocked", "cloud", "error", "perfctrs", "planned", "reserved", "reboot"),
    *("reboot_issued", "reboot_requested", "power_down", "power_up", "powered_down", "powering_down", "powering_up"),
)
_NODE_FLAGS = "*~#!%$@^-+"


def read_selectors(value: Value, subject: str, check: NameCheck, *, may_drift: bool) -> tuple[str, ...]:
    if value and not value.items():
        value.refuse(f'an empty "{value.key}" names no target; list a selector, or remove the key to mean all')
    for item in value.distinct():
        try:
            selector = parse_selector(item.string())
            check(selector.name)
        except InputError as error:
            item.refuse(str(error))
        if selector.subject != subject:
            item.refuse(
                f"{quoted(selector.text)} names {selector.subject}, but the subject is {subject}; "
                f'remove it, or set subject = "{selector.subject}"'
            )
        if selector.latest and not may_drift:
            item.refuse(f"{quoted(selector.text)} would change its meaning with each release; name the series")
    return tuple(text.strip() for text in value.strings())


def read_expectation(
    entry: Value, script: Script, params: Choices, check: NameCheck, other_keys: tuple[str, ...] = ()
) -> Expectation:
    entry.allow([*EXPECT_KEYS, *other_keys])
    for key in ("drained", "nodes", "jobs"):
        require_slurm(entry[key], script.subject, f'"{key}"')
    jobs = entry["jobs"]
    expectation = Expectation(
        on=read_selectors(entry["on"], script.subject, check, may_drift=False),
        params=read_choices(entry["params"], params),
        status=_status(entry["status"], script.subject),
        exit_code=entry["exit_code"].integer(0, 255) if entry["exit_code"] else None,
        drained=entry["drained"].boolean() if entry["drained"] else None,
        nodes={node.key: _node_state(node, script.slurm.node_names) for node in entry["nodes"].members()},
        jobs=tuple(job.one_of(JOB_STATES, "job state") for job in jobs.items()) if jobs else None,
        stdout=entry["stdout"].string() if entry["stdout"] else None,
        stderr=entry["stderr"].string() if entry["stderr"] else None,
        stdout_has=entry["stdout_has"].strings(),
        stderr_has=entry["stderr_has"].strings(),
        stdout_matches=tuple(map(read_pattern, entry["stdout_matches"].items())),
        stderr_matches=tuple(map(read_pattern, entry["stderr_matches"].items())),
    )
    return with_expected_checks(expectation, entry, script)


def _status(value: Value, subject: str) -> Status:
    known = [status.value for status in Status if status.measured]
    if value.raw in (Status.ERROR, Status.CANCELLED):
        value.refuse(f'"{value.raw}" says nothing about a target; expect an "exit_code", or one of {", ".join(known)}')
    status = Status(value.one_of(known, "status", Status.COMPLETED))
    if status is Status.CLUSTER_FAILED:
        require_slurm(value, subject, f'"{status}"')
    return status


def is_node_state(text: str) -> bool:
    return text.rstrip(_NODE_FLAGS) in _NODE_STATES


def _node_state(node: Value, names: list[str]) -> str:
    if node.key not in names:
        node.refuse(f"unknown node {quoted(node.key)}; the cluster has {', '.join(names)}")
    if not is_node_state(node.string()):
        word = node.string().rstrip(_NODE_FLAGS)
        node.refuse(f"unknown node state {quoted(node.string())}{suggestion(word, _NODE_STATES)}")
    return node.string()
