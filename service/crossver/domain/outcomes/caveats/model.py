"""A caveat, and the facts about a measurement that the rules read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from crossver.domain import caches
from crossver.domain.outcomes.cut_output import cut_streams
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import as_text
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.reproducers.model import Expectation, Params, Reproducer, Script, fits, substitute
from crossver.domain.sites import site_of
from crossver.domain.targets.model import SLURM, Target

_SEARCHED = 32_768
"""The rules read this many characters from each end of a text, so that a huge output cannot slow a page down."""
_COMMENT = re.compile(r"^[ \t]*(?:#(?!SBATCH|!)|//|/?\*[ *]).*|[ \t]#[ \t].*", re.MULTILINE)
_ERROR = re.compile(r"error|fatal|fail|warning|not found|cannot|can't|denied", re.IGNORECASE)
_NOT_A_DAEMONS = ("settings.log", "cluster-calls.log")
_MAX_SETTINGS = 20
_REMEMBERED = 128


@dataclass(frozen=True, slots=True)
class Caveat:
    kind: str
    text: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.text}. {self.remedy}."


@dataclass(frozen=True, slots=True)
class Logs:
    """The little that answers need of an observation's evidence."""

    errors: str = ""
    """These are the lines that tell of trouble, from the daemons and from `setup`."""
    pending: tuple[str, ...] = ()
    """These are Slurm's reasons for the jobs that were left pending."""
    obsolete_settings: tuple[str, ...] = ()
    """In these lines a daemon calls a setting defunct, deprecated, obsolete or ignored."""
    cut: tuple[str, ...] = ()
    """These streams lost their end to the cap on output."""


def logs_of(observation: Observation) -> Logs:
    texts = {name: as_text(content) for name, content in observation.evidence.items()}
    logs = (text for name, text in texts.items() if name.endswith(".log") and name not in _NOT_A_DAEMONS)
    return Logs(
        _both_ends("\n".join(line for log in logs for line in _both_ends(log).split("\n") if _ERROR.search(line))),
        tuple(dict.fromkeys(re.findall(r"\bReason=(\w+)", texts.get("pending-jobs.txt", "")))),
        tuple(texts.get("settings.log", "").splitlines()[:_MAX_SETTINGS]),
        cut_streams(observation),
    )


def needs_logs(script: Script, behaviour: Behaviour) -> bool:
    """Tells whether an outcome's logs could add to an answer. The others' observations need not be read."""
    cluster = script.slurm
    configured = script.setup or cluster.conf or cluster.conf_lines or cluster.node_options or cluster.site
    return script.subject == SLURM and bool(configured or _went_wrong(behaviour))


def _went_wrong(behaviour: Behaviour) -> bool:
    unfinished = any(job.state != "COMPLETED" for job in behaviour.jobs or ())
    failed = behaviour.status is not Status.COMPLETED or behaviour.exit_code != 0
    return failed or unfinished or any(node.reason for node in behaviour.nodes or ())


@dataclass(frozen=True)
class Measurement:
    """One outcome, with the reproducer and the image that gave it."""

    reproducer: Reproducer
    params: Params
    target: Target
    behaviour: Behaviour
    packages: Mapping[str, str] = field(default_factory=dict)
    """This is empty if nothing is known of the image's packages."""
    logs: Logs = Logs()
    limits_hit: tuple[Limit, ...] = ()
    host_limits: Mapping[str, int] = field(default_factory=dict)
    ran_in_vm: bool = False
    """A cell may have run in a virtual machine although its header does not ask for one."""
    was_emulated: bool = False

    @property
    def script(self) -> Script:
        return self.reproducer.script

    @property
    def has_own_kernel(self) -> bool:
        return self.ran_in_vm or self.script.needs_vm

    @property
    def cut(self) -> tuple[str, ...]:
        """Names the streams that lost their end. A terminal shows less than was written, so its length cannot tell."""
        return self.logs.cut or (("stdout",) if self.script.terminal and Limit.OUTPUT in self.limits_hit else ())

    @property
    def went_wrong(self) -> bool:
        return _went_wrong(self.behaviour)

    @cached_property
    def output(self) -> str:
        return "\n".join(map(_both_ends, (self.behaviour.stdout, self.behaviour.stderr)))

    @cached_property
    def messages(self) -> str:
        """Returns the output and, if something went wrong, the logs' errors, which may be the only sign of why."""
        logged = self.behaviour.nodes and (self.went_wrong or "error: " in self.behaviour.stderr)
        return f"{self.output}\n{self.logs.errors}" if logged else self.output

    @cached_property
    def code(self) -> str:
        """Returns the script without its comments, followed by the row's values."""
        return _code(self.script.body, tuple(self.params.values()))

    @property
    def all_code(self) -> str:
        """Returns `code`, with `build`, `setup` and the included files."""
        files = (include.content for include in self.script.includes[:100])
        commands = self.script.build.encode(), self.script.setup.encode()
        return _both_ends("\n".join([self.code, *map(_without_comments, (*commands, *files))]))

    @cached_property
    def settings(self) -> str:
        """Returns all that the header adds to Slurm's configuration. `setup` is included, since it may edit that."""
        cluster = self.script.slurm
        if site := site_of(self.script):
            own = (site.files.get(line.file, b"") for line in site.lines["slurm.conf"])
            return substitute("\n".join([*map(as_text, dict.fromkeys(own)), self.script.setup]), self.params)
        conf = (f"{key}={value}" for key, value in cluster.conf.items() if value)
        return substitute("\n".join([*conf, *cluster.conf_lines, cluster.node_options, self.script.setup]), self.params)

    @property
    def expectations(self) -> list[Expectation]:
        """Returns what the header expects of this row on any target, which shows what its author is asking about."""
        return [each for each in self.reproducer.expectations if fits(self.params, each.params)]

    def expects(self, text: str) -> bool:
        """Tells whether the header expects this text in the row's output."""
        return any(
            text in expected
            for each in self.expectations
            for expected in (
                *(each.stdout or "", *each.stdout_has, *each.stdout_matches),
                *(each.stderr or "", *each.stderr_has, *each.stderr_matches),
            )
        )


Row = Sequence[Measurement]
"""These are the measurements of one row, on each of its targets."""


class Pattern:
    """A regular expression that is compiled on first use. It remembers results, since a row's cells share texts."""

    def __init__(self, *alternatives: str, ignore_case: bool = False) -> None:
        self._pattern = "|".join(f"(?:{alternative})" for alternative in alternatives)
        self._flags = re.MULTILINE | (re.IGNORECASE if ignore_case else 0)
        self.all_in = lru_cache(_REMEMBERED)(self._all_in)
        self.first_in = lru_cache(_REMEMBERED)(self._first_in)
        caches.register(self.all_in.cache_clear, self.first_in.cache_clear)

    def _all_in(self, text: str) -> tuple[str, ...]:
        """Returns the distinct matches in order. If an alternative has a group, only that group is returned."""
        return tuple(dict.fromkeys(each[each.lastindex or 0] for each in re.finditer(self._pattern, text, self._flags)))

    def _first_in(self, text: str) -> str:
        found = re.search(self._pattern, text, self._flags)
        return found[found.lastindex or 0] if found else ""


def _both_ends(text: str) -> str:
    return text if len(text) <= 2 * _SEARCHED else f"{text[:_SEARCHED]}\n{text[-_SEARCHED:]}"


@lru_cache(maxsize=256)
def _code(body: bytes, values: tuple[str, ...]) -> str:
    """This is cached so that the cells of a row share one copy."""
    return "\n".join([_without_comments(body), *values])


@lru_cache(maxsize=256)
def _without_comments(content: bytes) -> str:
    return "" if b"\0" in content else _COMMENT.sub("", as_text(content[:_SEARCHED]))
