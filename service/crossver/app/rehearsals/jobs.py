"""Compares what a site's job does before, midway through and after the upgrade."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

from crossver.app.queries.results import Result
from crossver.domain.outcomes.caveats.model import Caveat
from crossver.domain.outcomes.cluster_text import summarise_jobs, unusable_nodes
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.normalise import with_sorted_lines
from crossver.domain.outcomes.observations import Status
from crossver.domain.outcomes.summary import describe_ending
from crossver.domain.text.excerpts import first_difference

BEFORE, MIDWAY, AFTER = "before", "midway", "after"

_NEVER_RAN = ("PENDING", "REQUEUE_HOLD", "CANCELLED")


class Reach(IntEnum):
    """How far a job got. Each is further than the one before."""

    UNKNOWN = 0
    NOT_RUN = 1
    FAILED = 2
    WORKED = 3


def reach_of(behaviour: Behaviour | None) -> Reach:
    if not behaviour or not behaviour.status.script_ran:
        return Reach.UNKNOWN
    if behaviour.exit_code == 0:
        return Reach.WORKED
    return Reach.FAILED if any(job.state not in _NEVER_RAN for job in behaviour.jobs or ()) else Reach.NOT_RUN


@dataclass(frozen=True)
class Stage:
    name: str
    result: Result | None

    @cached_property
    def behaviour(self) -> Behaviour | None:
        return self.result.behaviour if self.result and self.result.digest else None

    @property
    def reach(self) -> Reach:
        return reach_of(self.behaviour)

    @property
    def is_steady(self) -> bool:
        """Tells whether the job got equally far each time that it was measured."""
        seen = self.result.all_seen if self.result else ()
        return len({(reach_of(each), each.drained) for each in seen}) < 2

    @property
    def caveats(self) -> Sequence[Caveat]:
        return self.result.caveats if self.result and self.reach else ()

    @property
    def headline(self) -> str:
        behaviour = self.behaviour
        if not behaviour:
            return "not measured"
        if not self.reach:
            return "not run, since the cluster does not start"
        if behaviour.status is Status.TIMED_OUT and self.reach is Reach.FAILED:
            return "still running when its time was up"
        if self.reach is Reach.NOT_RUN:
            return "never starts" if behaviour.jobs else "is refused" if behaviour.stderr else "fails"
        return "works" if self.reach is Reach.WORKED else f"fails with {describe_ending(behaviour)}"

    @property
    def detail(self) -> str:
        if not (self.behaviour and self.reach):
            return ""
        facts = [summarise_jobs(self.behaviour.jobs or ()), *unusable_nodes(self.behaviour.nodes or ())]
        return "; ".join(filter(None, facts))

    @property
    def outputs(self) -> dict[str, str]:
        streams = self.behaviour.streams if self.behaviour and self.reach else {}
        return {name: text for name, text in streams.items() if text}

    @property
    def last_words(self) -> list[str]:
        texts = (self.behaviour.stderr, self.behaviour.stdout) if self.behaviour else ()
        return next((text.splitlines()[-5:] for text in texts if text.strip()), [])


@dataclass(frozen=True)
class JobTrial:
    name: str
    stages: Sequence[Stage]
    """These are before, midway and after."""

    @cached_property
    def groups(self) -> list[list[Stage]]:
        """Groups the stages at which the job does the same. The tasks of a job print in no fixed order."""
        alike: dict[object, list[Stage]] = {}
        for stage in self.stages:
            key = with_sorted_lines(stage.behaviour) if stage.behaviour and stage.reach else stage.headline
            alike.setdefault(key, []).append(stage)
        return list(alike.values())

    def first_differences(self, stage: Stage, stream: str) -> set[int]:
        """Returns the numbers of the lines at which this output first differs from that of each other stage."""
        text = stage.outputs[stream]
        others = (other.outputs.get(stream, "") for other in self.stages if other.reach)
        return {first_difference(text, other) for other in others if other != text}

    @property
    def varies(self) -> bool:
        return any(each.result and each.result.flaky and not each.result.order_varies for each in self.stages)

    @property
    def summary(self) -> str:
        ran = [group for group in self.groups if group[0].reach]
        headlines = {group[0].headline for group in ran}
        if len(headlines) != 1:
            return "does not end the same way at every stage" if ran else "was not run"
        names = [stage.name for stage in self.stages if stage.reach]
        where = (
            "at every stage" if len(names) == len(self.stages) else f"{' and '.join(names)}, and was not run otherwise"
        )
        differs = "varies from run to run" if self.varies else "differs"
        return f"{headlines.pop()} {where}" + (f", but its output {differs}" if ran[1:] else "")

    @property
    def caveats(self) -> list[str]:
        return list(dict.fromkeys(caveat.text for stage in self.stages for caveat in stage.caveats))
