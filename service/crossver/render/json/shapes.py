"""The shapes of the JSON documents.

Programs read these, so a key may be added but never dropped or changed. The class names are public too, because they
are the schema names in the OpenAPI document.
"""

from collections.abc import Mapping
from typing import Any, NotRequired, TypeAlias, TypedDict

from crossver.app.queries.patterns import Stream
from crossver.app.queries.search import Closeness
from crossver.domain.checks.model import CheckResult
from crossver.domain.events import Cause, RunState, Trigger
from crossver.domain.outcomes.documented import Accord
from crossver.domain.outcomes.effects import Effect
from crossver.domain.outcomes.expectations import Verdict
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.parts import Kind
from crossver.domain.rehearsals.model import Severity
from crossver.domain.text.word_diff import Edit

JsonObject: TypeAlias = Mapping[str, object]
"""Stands for a part of a document that no route serves, and that therefore needs no schema."""


class Document(TypedDict):
    schema: int


class Warned(TypedDict):
    warnings: NotRequired[list[str]]


class Paged(Document):
    next: NotRequired[str | None]


class Node(TypedDict):
    name: str
    state: str
    reason: str | None


class Job(TypedDict):
    state: str
    exit_code: int
    signal: int
    restarts: int


class Check(TypedDict):
    name: str
    result: CheckResult


class ChangedCheck(TypedDict):
    """Each side is a check's result, or "missing"."""

    name: str
    before: str
    after: str


class Behaviour(TypedDict):
    """With `checks`, the streams and the jobs are not compared, and are null. `nodes` has only the unusable ones."""

    exit_code: int | None
    stdout: str | None
    stderr: str | None
    drained: bool | None
    nodes: list[Node] | None
    jobs: list[Job] | None
    checks: list[Check] | None
    suite_errors: list[str]


class Note(TypedDict):
    id: str
    text: str
    link: str | None
    added_at: str


class Documented(TypedDict):
    accord: Accord
    source: str
    says: str | None
    differences: list[str]


class Fitting(TypedDict):
    summary: str
    header: str
    unmet: list[str]


class SiteCluster(TypedDict):
    summary: str
    replacements: list[str]


class Caveat(TypedDict):
    kind: str
    text: str
    remedy: str


class Departure(TypedDict):
    """The reproducer's file has left this schedule, so the schedule no longer measures it."""

    schedule: str
    noticed_at: str


class RoleVersion(TypedDict):
    """What a role or a node of a mixed cluster started on."""

    role: str
    target: str
    source: str
    image: str


class Notices(TypedDict):
    roles: list[RoleVersion]
    caveats: list[Caveat]
    obsolete_settings: list[str]
    left_schedule: Departure | None


class TargetNotices(Notices):
    target: str
    suite_errors: list[str]


class Cell(Behaviour, Notices):
    reproducer: str
    revision: str
    params: dict[str, str]
    target: str
    source: str
    run: str
    measured_at: str
    status: Status
    settled: bool | None
    limits_hit: list[str]
    behaviour: str | None
    verdict: Verdict | None
    failures: list[str]
    documented: Documented | None
    flaky: bool
    stale: bool
    cause: str | None
    other_behaviours: list[Behaviour]
    key: str
    outcome: str
    origin: str
    notes: list[Note]
    retracted: str | None
    fitting: Fitting | None
    site_cluster: SiteCluster | None
    check_messages: dict[str, str]


class Gap(TypedDict):
    selector: str
    reason: str
    neighbours: list[str]
    advice: str | None
    add: str | None


class Answer(Paged, Warned):
    cells: list[Cell]
    gaps: list[Gap]


class RowName(TypedDict):
    reproducer: str
    params: dict[str, str]


class NoticedRow(RowName):
    """`notices` has an item for each target with a caveat, suite error, obsolete setting, mixed versions or no file."""

    notices: list[TargetNotices]


class Group(TypedDict):
    """One behaviour of a row, with the targets that have it."""

    letter: str
    behaviour: str
    targets: list[str]
    status: Status
    exit_code: int | None
    drained: bool | None
    drain_reasons: list[str]
    jobs: list[Job] | None
    finding: str
    label: str
    notes: list[Note]


class Row(NoticedRow):
    title: str
    subject: str
    tags: list[str]
    divergent: bool
    drains: bool
    behaviours: list[Group]
    draining: list[str]
    flaky: list[str]
    failed: list[str]
    stale: list[str]
    erred: list[str]
    not_measured: list[str]


class Matrix(Paged, Warned):
    targets: list[str]
    rows: list[Row]
    gaps: list[Gap]


class Drains(Matrix):
    """The rows in which a node drains. `spared` counts the rows that were measured on a cluster and drained none."""

    spared: int
    unanswered: list[RowName]
    spared_with_caveats: list[NoticedRow]


class Piece(TypedDict):
    """A piece of a word diff."""

    edit: Edit
    text: str


class Contrast(TypedDict):
    behaviour: str
    targets: list[str]
    kinds: list[Kind]
    texts: dict[str, list[Piece]]
    changed_checks: list[ChangedCheck]


class ComparedRow(NoticedRow):
    against: list[str]
    others: list[Contrast]


class Comparison(Paged, Warned):
    rows: list[ComparedRow]
    gaps: list[Gap]


class Excerpt(TypedDict):
    stream: Stream
    text: str


class Match(Excerpt):
    target: str


class MatchedRow(NoticedRow):
    matches: list[Match]
    misses: list[str]
    shared: Excerpt | None


class Matching(Paged, Warned):
    pattern: str
    rows: list[MatchedRow]
    gaps: list[Gap]


class Firing(TypedDict):
    """A piece of text that a mask replaced."""

    name: str
    where: str
    text: str


class Log(TypedDict):
    name: str
    lines: list[str]
    drain_lines: list[int]


class Transition(TypedDict):
    seconds: float
    state: str


class Timeline(TypedDict):
    seconds: float
    nodes: dict[str, list[Transition]]


class Host(TypedDict):
    name: str
    kernel: str
    architecture: str
    sandbox: str
    limits: dict[str, int]
    caps: str | None


class Past(TypedDict):
    """One outcome in a cell's history."""

    outcome: str
    run: str
    measured_at: str
    status: Status
    behaviour: str | None
    revision: str
    retracted: str | None


class Evidence(Cell):
    raw_stdout: str | None
    raw_stderr: str | None
    masks: list[Firing]
    renormalised_at: str | None
    logs: list[Log]
    timeline: Timeline | None
    image: str | None
    workarounds: str | None
    packages: dict[str, str]
    host: Host | None
    seconds: float | None
    command: str
    history: list[Past]


class Dossier(Paged, Warned):
    """Cells with their evidence: raw output, logs, provenance and history."""

    cells: list[Evidence]
    gaps: list[Gap]


class Difference(RowName):
    """`doubts` may hold "race", "flaky" and "caveat". `error` is the line that says what goes wrong in `after`."""

    title: str
    effect: Effect
    doubts: list[str]
    summary: str
    error: str | None
    kind: Kind
    kinds: list[Kind]
    changed_checks: list[ChangedCheck]
    before: Cell
    after: Cell


class Diff(Paged):
    before: str | None
    after: str | None
    compared: int
    only_before: list[RowName]
    only_after: list[RowName]
    neither: int
    limits: str
    builds: dict[str, str]
    alike_with_notices: list[NoticedRow]
    differences: list[Difference]
    gaps: list[Gap]


class Place(NoticedRow):
    targets: list[str]
    not_on: list[str]


class Hit(TypedDict):
    line: str
    where: list[str]
    exact: bool
    closeness: Closeness
    places: list[Place]


class SearchedInPart(NoticedRow):
    targets: list[str]
    reason: str


class Search(Paged):
    searched: int
    searched_in_part: list[SearchedInPart]
    hits: list[Hit]
    left_out: int
    gaps: list[Gap]


class Package(TypedDict):
    name: str
    before: str | None
    after: str | None


class Side(Behaviour, Notices):
    target: str
    source: str
    revision: str
    image: str | None
    behaviour: str
    status: Status


class Change(RowName):
    target: str
    source: str
    run: str
    confirmed_at: str
    kind: Kind
    effect: Effect
    summary: str
    cause: Cause
    why: str
    packages: list[Package]
    edits: dict[str, str]
    changed_checks: list[ChangedCheck]
    before: Side
    after: Side


class Changes(Paged):
    changes: list[Change]


class Asked(TypedDict):
    reproducer: str | None
    title: str | None
    reproducers: int
    on: list[str]


class Run(TypedDict):
    """`abandoned` is true if the run is still open, but the command that was measuring it has gone silent."""

    id: str
    state: RunState
    abandoned: bool
    trigger: Trigger
    schedule: str | None
    requested_at: str
    ended_at: str | None
    done: int
    total: int
    errors: int | None
    gaps: list[Gap]
    asked: Asked


class Runs(Paged):
    runs: list[Run]


class RunStatus(Document, Run):
    obstacles: list[str]


class Target(TypedDict):
    target: str
    subject: str
    source: str
    image: str | None
    retired: bool
    on_demand: bool


class Targets(Paged):
    targets: list[Target]


class Event(TypedDict):
    position: int
    id: str
    origin: str
    stream: str
    version: int
    type: str
    schema: int
    occurred_at: str
    payload: dict[str, Any]
    checksum: str


class Events(Paged):
    events: list[Event]
    after: int


class Requested(Document):
    run: str


class Retried(Document):
    """`run` is the new run's id. It is null if no cell had ended in an error."""

    run: str | None


class Cancelled(Document):
    """`cells` is the number of cells that had not been measured yet."""

    cells: int


class Kept(Document):
    reproducer: str


class Noted(Document):
    note: Note


class Retracted(Document):
    outcomes: list[str]


class Redaction(Document):
    """`goes` is empty if it was redacted before. `shared_with` names the reproducers that keep the same output."""

    reproducer: str
    goes: list[str]
    stays: list[str]
    shared_with: list[str]


class Fault(TypedDict):
    status: int
    code: str
    message: str


class Error(Document):
    error: Fault


class RehearsalFinding(TypedDict):
    target: str
    severity: Severity
    key: str | None
    value: str | None
    file: str
    line: int | None
    lines: list[int]
    daemon: str
    message: str


class RehearsalReplacement(TypedDict):
    key: str
    file: str
    line: int | None
    was: str
    now: str
    why: str


class RehearsalStep(TypedDict):
    """`ok` is null for a step that was not tried."""

    step: str
    ok: bool | None
    message: str | None
    checks: dict[str, bool]


class RehearsalCell(Cell):
    job: str
    stage: str


class RehearsalRemark(TypedDict):
    text: str
    message: str | None
    advice: str | None
    outcome: str | None


_Versions = TypedDict("_Versions", {"from": str, "to": str})


class Rehearsal(Document, _Versions):
    run: str
    site: str
    blockers: list[RehearsalRemark]
    untried: list[RehearsalRemark]
    between: list[str]
    findings: list[RehearsalFinding]
    replaced: list[RehearsalReplacement]
    steps: list[RehearsalStep]
    cells: list[RehearsalCell]
    not_covered: list[str]
    gaps: list[Gap]
