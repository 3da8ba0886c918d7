"""Decides what blocks an upgrade, and what the rehearsal could not try. One cause is named once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from crossver.app.queries.results import Result
from crossver.app.rehearsals.jobs import AFTER, JobTrial, Reach, Stage
from crossver.domain.outcomes.cells import Gap
from crossver.domain.outcomes.cluster_text import unusable_nodes
from crossver.domain.outcomes.observations import Status
from crossver.domain.rehearsals.findings import Judgement
from crossver.domain.rehearsals.model import Rehearsal, is_downgrade
from crossver.domain.rehearsals.steps import Step, Upgrade
from crossver.domain.targets.spans import selectors_for

_AGAIN = "Rehearse again on a quiet machine."
_NO_DOUBT = {"line-order", "late-record", "cpu-binding", "cluster-size", "unknown-name"}
"""These kinds of caveat hold for the cluster at every stage, so they cannot explain why only a later one fails."""
_BEFORE_THE_UPGRADE = {
    "jobs": "No jobs were carried across the upgrade, since a trivial one does not run on {old}",
    "queue": "No jobs were carried across the upgrade, since they could not be queued on {old}",
    "nodes": "The nodes were not checked, since one is out of service on {old} already",
    "history": "The accounting history was not checked, since it is not whole on {old} already",
}


@dataclass(frozen=True, slots=True)
class Remark:
    text: str
    words: Sequence[str] = ()
    """These are quoted from a daemon or a job."""
    advice: str = ""
    result: Result | None = None
    """This is the cell that shows it."""
    cause: object = None
    """This stays the same from one rehearsal to the next for as long as the cause does."""


@dataclass(frozen=True, slots=True)
class Evidence:
    rehearsal: Rehearsal
    names: tuple[str, str]
    """These are the old and the new version, as in "slurm@24.11.5"."""
    gaps: Sequence[Gap]
    cells: Mapping[str, Result | None]
    old_judgement: Judgement | None
    new_judgement: Judgement | None
    upgrade: Upgrade | None
    control: Upgrade | None
    jobs: Sequence[JobTrial]

    @property
    def old(self) -> str:
        return _in_words(self.names[0])

    @property
    def new(self) -> str:
        return _in_words(self.names[1])


@dataclass(slots=True)
class Verdicts:
    blockers: list[Remark] = field(default_factory=list)
    untried: list[Remark] = field(default_factory=list)


def verdicts_of(evidence: Evidence) -> Verdicts:
    return _Weighing(evidence).verdicts


class _Weighing:
    def __init__(self, evidence: Evidence) -> None:
        self._found, self.verdicts = evidence, Verdicts()
        self._blockers, self._untried = self.verdicts.blockers, self.verdicts.untried
        self._untried += (Remark(f"{gap.selector}: {gap.reason}", advice=_nearest(gap)) for gap in evidence.gaps)
        old, new = evidence.rehearsal.old_target, evidence.rehearsal.new_target
        if old and new and is_downgrade(old.version, new.version):
            text = f"{evidence.new} is older than {evidence.old}, and Slurm cannot be downgraded"
            self._untried.append(Remark(text, advice="Swap the two."))
            return
        if old and old == new:
            self._untried.append(Remark(f"There is nothing to upgrade to yet, since both names mean {evidence.new}"))
        self._is_too_long = self._jump()
        self._settings()
        self._steps()
        for job in evidence.jobs:
            self._job(job)

    def _jump(self) -> bool:
        """The jump is too long if a daemon that starts from nothing will not take over even a plain cluster."""
        found = self._found
        result, step = found.cells["control"], found.control and found.control.failed
        if not (step and step.was_refused and found.new_judgement and _is_steady(result)):
            return False
        if found.upgrade and all(each.ok for each in found.upgrade.steps):
            return False
        between = list(map(_in_words, selectors_for(found.rehearsal.between).values()))
        advice = (
            f"At hand between them: {', '.join(between)}. Rehearse each shorter jump, which may be too long as well."
            if between
            else 'No version at hand lies between them; "crossver targets add" adds one.'
        )
        text = (
            f"The jump from {found.old} to {found.new} cannot be made in one step: "
            f"the {step.name} step fails even on a plain cluster, without your settings"
        )
        self._blockers.append(Remark(text, step.words, advice, result, "jump"))
        return True

    def _settings(self) -> None:
        found = self._found
        old, new, result = found.old_judgement, found.new_judgement, found.cells["new settings"]
        if not new:
            self._not_measured(f"{found.new} did not judge the settings", result)
            return
        known = {each.identity for each in old.fatal} if old else set()
        for each in new.fatal:
            text = f"{each.daemon} of {found.new} does not start"
            text = f"{each.place}: {each.setting} is fatal: {text}" if each.setting else f"{text}, for no one setting"
            advice = f"It stops {found.old} here too, so the upgrade is not the cause." * (each.identity in known)
            self._blockers.append(Remark(text, each.words, advice, result, each.identity))
        self._untried += (
            Remark(f"{found.new} could not judge {what}", said, "", result) for what, said in new.unjudged
        )

    def _steps(self) -> None:
        found = self._found
        upgrade, result = found.upgrade, found.cells["upgrade"]
        if result and result.behaviour and result.digest and result.behaviour.status is Status.CLUSTER_FAILED:
            text = f"The upgrade was not tried, since your cluster does not start on {found.old}"
            advice = "Check that --from is the version that you run."
            self._untried.append(Remark(text, result.behaviour.stderr.splitlines()[-5:], advice, result))
            return
        if not (upgrade and result and upgrade.start.checks):
            self._not_measured("The upgrade was not tried", result)
            return
        if failed := [name for name, held in upgrade.start.checks.items() if not held]:
            text = ". ".join(_BEFORE_THE_UPGRADE[name].format(old=found.old) for name in failed)
            advice = "Give a job that your site accepts with --job." * ("jobs" in failed and not found.jobs)
            self._untried.append(Remark(text, upgrade.start.words, advice, result))
        if not _is_steady(result):
            self._untried.append(Remark("The upgrade worked once and failed once", advice=_AGAIN, result=result))
        elif upgrade.failed:
            self._failed_step(upgrade.failed, result, at_the_end=upgrade.reached_the_end)
        elif not upgrade.is_complete:
            self._untried.append(Remark("The upgrade was cut short", advice=_AGAIN, result=result))

    def _failed_step(self, step: Step, result: Result, *, at_the_end: bool) -> None:
        if not (self._is_too_long or self._is_explained(step.words)):
            where = "The upgraded cluster fails" if at_the_end else f"The {step.name} step fails"
            self._blockers.append(Remark(f"{where}: {step.summary}", step.words, result=result, cause=where))

    def _is_explained(self, words: Sequence[str]) -> bool:
        """Tells whether a daemon stopped on a setting that is already reported, as fatal or as not judged."""
        new, said = self._found.new_judgement, " ".join(" ".join(words).split())
        reported = [*(each.words for each in new.fatal), *(lines for _, lines in new.unjudged)] if new else []
        return any(lines and lines[-1] in said for lines in reported)

    def _job(self, job: JobTrial) -> None:
        before, *later = job.stages
        if not before.behaviour:
            self._not_measured(f"{job.name} was not run before the upgrade", before.result)
        elif before.reach and before.reach is not Reach.WORKED:
            text = f"{job.name} says little about the upgrade, since it does not work on {self._found.old} either"
            self._untried.append(Remark(f"{text}: it {before.headline}", before.last_words, result=before.result))
        elif not before.reach and self._found.upgrade and self._found.upgrade.start.checks:
            text = f"{job.name} was not run before the upgrade, since the cluster did not start"
            self._untried.append(Remark(text, before.last_words, result=before.result))
        # What goes wrong after the upgrade is likely to midway too, and is then named only once.
        for stage in reversed(later):
            if before.reach and self._stage(job, before, stage):
                break

    def _stage(self, job: JobTrial, before: Stage, stage: Stage) -> bool:
        """Returns whether there was anything to say."""
        when = "after the upgrade" if stage.name == AFTER else "midway, with new controller and old nodes"
        if not (stage.behaviour and before.behaviour):
            self._not_measured(f"{job.name} was not run {when}", stage.result)
            return True
        if not stage.reach:
            if self._is_explained(stage.last_words) or (self._is_too_long and stage.name != AFTER):
                return False
            text = f"The cluster does not start {when}"
        elif stage.behaviour.drained and not before.behaviour.drained:
            text = f"{job.name} drains a node {when}: {'; '.join(unusable_nodes(stage.behaviour.nodes or ()))}"
        elif stage.reach < before.reach and not (self._is_too_long and stage.name != AFTER):
            text = f"{job.name} {before.headline} before, but {stage.headline} {when}"
        else:
            return False
        remark = Remark(text, stage.last_words, result=stage.result, cause=("job", job.name, stage.name))
        kinds = {caveat.kind for caveat in before.caveats}
        if doubt := next((each.text for each in stage.caveats if each.kind not in kinds | _NO_DOUBT), None):
            self._untried.append(replace(remark, advice=f"The test machine may be the cause: {doubt}."))
        elif not (before.is_steady and stage.is_steady):
            self._untried.append(replace(remark, advice=f"It did not do the same each time. {_AGAIN}"))
        elif all(text != other.text for other in self._blockers):
            self._blockers.append(remark)
        return True

    def _not_measured(self, text: str, result: Result | None) -> None:
        """A gap already says why a cell has no outcome at all."""
        if result:
            words = result.behaviour.stderr.splitlines()[-5:] if result.digest and result.behaviour else []
            self._untried.append(Remark(text, (result.why_unanswered or "").splitlines() or words, result=result))
        elif not self._found.gaps:
            self._untried.append(Remark(text))


def _in_words(selector: str) -> str:
    return selector.replace("slurm@", "Slurm ")


def _is_steady(result: Result | None) -> bool:
    return bool(result and len({behaviour.exit_code for behaviour in result.all_seen}) < 2)


def _nearest(gap: Gap) -> str:
    nearest = f"The nearest at hand: {gap.nearest}." if gap.neighbours else ""
    return f"{nearest} {gap.next_step}".strip()
