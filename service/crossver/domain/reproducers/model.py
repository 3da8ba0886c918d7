"""Reproducers, as read from their files. Stores keep these types; `encoding.py` says how they may gain fields."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, is_dataclass
from enum import StrEnum
from functools import cached_property
from itertools import count, islice, product
from typing import TypeAlias

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.encoding import always_encoded, set_fields
from crossver.domain.outcomes.observations import Status
from crossver.domain.text.quoting import is_plain, quoted, shortened

Params: TypeAlias = Mapping[str, str]

DEFAULT_TIMEOUT = 60
DEFAULT_SETUP_TIMEOUT = 300
DEFAULT_CPUS = 2
MAX_ID_LENGTH = 200
TAP_ON_STDOUT = "tap"

ROLES = ("accounting", "controller", "nodes", "clients")
"""The parts of a cluster that can each have their own version, in the order in which Slurm is upgraded."""


class User(StrEnum):
    TESTER = "tester"
    ROOT = "root"


class Registration(StrEnum):
    STATIC = "static"
    FUTURE = "future"
    DYNAMIC = "dynamic"


@always_encoded("executable")
@dataclass(frozen=True, slots=True)
class Include:
    """A file to copy into the work directory. An included folder becomes one of these for each file in it."""

    path: str
    """The path from the script's folder. It has no `..`."""
    content: bytes
    executable: bool = False
    link: bool = False
    """Whether this is a symbolic link, whose content is the path that it holds. Only a checkout has these."""


@dataclass(frozen=True, slots=True)
class Gpus:
    """Stand-in GPUs of one type on each node."""

    count: int
    type: str = ""


@always_encoded("nodes", "started", "node_options", "conf", "conf_lines", "plugstack", "registration")
@dataclass(frozen=True, slots=True)
class ClusterSpec:
    """The header's `[slurm]` table. The strings that go into Slurm's files may hold `${NAME}`."""

    nodes: int = 1
    started: int | None = None
    """The number of nodes whose slurmd is started. None means all of them."""
    node_options: str = ""
    conf: Mapping[str, str] = field(default_factory=dict)
    conf_lines: tuple[str, ...] = ()
    plugstack: tuple[str, ...] = ()
    registration: Registration = Registration.STATIC
    names: tuple[str, ...] = ()
    """The names of the first nodes. The others are numbered."""
    cpus: int = DEFAULT_CPUS
    memory: int | None = None
    """Megabytes for each node. With None, Slurm does not schedule memory."""
    gpus: tuple[Gpus, ...] = ()
    users: tuple[str, ...] = ()
    """Unix users besides root and tester."""
    accounting: bool = False
    accounts: tuple[str, ...] = ()
    qos: tuple[str, ...] = ()
    """Every user may use these accounts and QOS, besides `test` and `normal`."""
    rest: bool = False
    job_submit: str = ""
    """The path of a job_submit.lua, from the work directory."""
    site: str = ""
    """The folder of a site's own slurm.conf, from the work directory. `names` are then those of its nodes that boot."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """The selector of each role or node that starts on another version than the cell's target."""
    cgroups: bool = False
    """Whether Slurm tracks and confines jobs with real cgroups."""

    def versions_in(self, row: Params) -> dict[str, str]:
        return {role: substitute(selector, row) for role, selector in self.versions.items()}

    @property
    def node_names(self) -> list[str]:
        numbered = (name for number in count(1) if (name := f"n{number}") not in self.names)
        return [*self.names, *islice(numbered, self.nodes - len(self.names))]


@always_encoded("includes", "packages", "setup", "user", "timeout", "slurm")
@dataclass(frozen=True)
class Script:
    """Everything in a reproducer that affects how it runs. Its hash is the reproducer's revision."""

    body: bytes
    """The file without its header, so that editing the header changes no line number in a shell's message."""
    subject: str
    includes: tuple[Include, ...] = ()
    packages: tuple[str, ...] = ()
    setup: str = ""
    user: User = User.TESTER
    timeout: int = DEFAULT_TIMEOUT
    slurm: ClusterSpec = ClusterSpec()
    terminal: bool = False
    """Whether the script runs on a pseudo-terminal."""
    checkout: bool = False
    """Whether the includes hold the files of the checkout around the script."""
    conda: tuple[str, ...] = ()
    pypi: tuple[str, ...] = ()
    build: str = ""
    checks: str = ""
    """This is TAP_ON_STDOUT, or the glob of the TAP or JUnit files that the script writes."""
    vm: bool = False

    @property
    def needs_vm(self) -> bool:
        return self.vm or self.slurm.cgroups

    @cached_property
    def revision(self) -> Digest:
        return digest_of(canonical(_beyond_defaults(self)))


def _beyond_defaults(value: object) -> object:
    """Leaves out every field that has its default, and replaces each file's content by its digest."""
    if is_dataclass(value):
        return {name: _beyond_defaults(item) for name, item in set_fields(value).items()}
    if isinstance(value, tuple):
        return [_beyond_defaults(item) for item in value]
    return digest_of(value) if isinstance(value, bytes) else value


@dataclass(frozen=True, slots=True)
class Fitting:
    """How a cluster was fitted to a script. It is stored, because a later release may fit the script differently."""

    toml: str
    """The keys of a header that ask for the same cluster."""
    fitted: tuple[str, ...] = ()
    unmet: tuple[str, ...] = ()
    """What the script asks for, but no cluster here can have."""

    @property
    def summary(self) -> str:
        clauses = {"fitted to the script": self.fitted, "could not fit": self.unmet}
        return "; ".join(f"{words}: {', '.join(items)}" for words, items in clauses.items() if items)

    @property
    def header(self) -> str:
        """The header that pins the cluster, and so gives the script the same revision."""
        return "".join(f"# {line}\n" for line in ("/// crossver", *self.toml.splitlines(), "///"))


@dataclass(frozen=True, slots=True)
class Mask:
    name: str
    pattern: str


@always_encoded(
    "on",
    "params",
    "status",
    "exit_code",
    "drained",
    "nodes",
    "jobs",
    "stdout",
    "stderr",
    "stdout_has",
    "stderr_has",
    "stdout_matches",
    "stderr_matches",
)
@dataclass(frozen=True, slots=True)
class Expectation:
    """One `[[expect]]` entry. What is None or empty is not checked."""

    on: tuple[str, ...] = ()
    params: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """It applies to a row that has, for each name here, one of these values."""
    status: Status = Status.COMPLETED
    exit_code: int | None = None
    drained: bool | None = None
    nodes: Mapping[str, str] = field(default_factory=dict)
    jobs: tuple[str, ...] | None = None
    stdout: str | None = None
    stderr: str | None = None
    stdout_has: tuple[str, ...] = ()
    stderr_has: tuple[str, ...] = ()
    stdout_matches: tuple[str, ...] = ()
    stderr_matches: tuple[str, ...] = ()
    checks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """This maps a result, "missing" or "flaky" to the names of the checks that have it."""
    other_checks: str = ""
    """This is the result of every check that this entry does not name."""
    checks_at_least: int = 0
    suite_error: bool = False


@always_encoded("says", "expectation", "job_fails", "silent")
@dataclass(frozen=True, slots=True)
class Claim:
    """One `[[documented]]` entry: what a manual says will happen."""

    source: str
    says: str = ""
    expectation: Expectation = Expectation()
    job_fails: bool | None = None
    silent: bool = False
    """Whether the entry checks nothing, and only records that the manual does not say what happens."""


@always_encoded(
    "title",
    "label",
    "link",
    "tags",
    "targets",
    "setup_timeout",
    "params",
    "exclude",
    "masks",
    "unordered",
    "expectations",
    "race",
    "claims",
)
@dataclass(frozen=True)
class Reproducer:
    id: str
    """The id has the form `collection/stem`."""
    text: str
    """The whole file with its header, as it is shown to people."""
    script: Script
    title: str = ""
    label: str = ""
    """The template for a row's name, in which `${NAME}` stands for a parameter."""
    link: str = ""
    tags: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    """The selectors of the targets to run on. If there are none, it runs on every target of its subject."""
    setup_timeout: int = DEFAULT_SETUP_TIMEOUT
    params: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    exclude: tuple[Mapping[str, tuple[str, ...]], ...] = ()
    masks: tuple[Mask, ...] = ()
    unordered: bool = False
    expectations: tuple[Expectation, ...] = ()
    race: str = ""
    """The author's explanation of a race in the subject that may make cells flaky. It is usually empty."""
    claims: tuple[Claim, ...] = ()
    fitting: Fitting | None = None
    redacted: str = ""
    """The reason, if this is only the placeholder that a redaction left."""

    @cached_property
    def rows(self) -> Sequence[Params]:
        """Every combination of parameter values that is not excluded, in the header's order."""
        every = (dict(zip(self.params, values, strict=True)) for values in product(*self.params.values()))
        return [row for row in every if not any(fits(row, excluded) for excluded in self.exclude)]

    @property
    def file_name(self) -> str:
        """A file name for the script, chosen so that no included file has it."""
        taken = {include.path.partition("/")[0] for include in self.script.includes}
        name = f"{self.id.partition('/')[2][:60]}.sh"
        while name in taken:
            name = f"_{name}"
        return name

    def label_of(self, row: Params) -> str:
        if self.label and row:
            return substitute(self.label, row)
        return " ".join(f"{name}={row[name]}" for name in self.params if name in row)


def placeholder(id: str, subject: str, reason: str) -> Reproducer:
    """Returns what stands in the place of a redacted reproducer. Imports compare it, so it must never change."""
    words = f"redacted: {reason}"
    text = f"# {words}\n"
    return Reproducer(id, text, Script(text.encode(), subject), shortened(words, 200), redacted=reason)


def composed(name: str) -> str:
    """Normalises a name to Unicode's NFC.

    macOS stores accents apart from their letters, and a file must have the same id everywhere.
    """
    return unicodedata.normalize("NFC", name)


def id_fault(id: str) -> str | None:
    """Says why this cannot be a reproducer's id, or returns None. An id must be safe in URLs and terminals."""
    names = id.split("/")
    if len(names) != 2:
        return "has more than one slash" if names[2:] else "has no collection"
    if any(name.strip() in ("", ".", "..") for name in names):
        return "has a part that is empty, or only dots"
    if re.search("[\udc80-\udcff]", id):
        return "is not UTF-8"
    if not is_plain(id):
        return "holds a character that cannot be printed"
    return f"is longer than {MAX_ID_LENGTH} characters" if len(id) > MAX_ID_LENGTH else None


def link_fault(link: str) -> str | None:
    """Says why this is not a web address, or returns None. Pages link to it, and another scheme could run code."""
    if link and not (is_plain(link) and re.fullmatch(r"https?://[^\s/]\S*", link, re.IGNORECASE | re.ASCII)):
        return f"the link {quoted(link)} is not a web address; start it with https:// or http://"
    return None


def fits(row: Params, choices: Mapping[str, tuple[str, ...]]) -> bool:
    return all(row.get(name) in values for name, values in choices.items())


def substitute(text: str, row: Params) -> str:
    return re.sub(r"\$\{(\w+)\}", lambda found: row.get(found[1], found[0]), text)
