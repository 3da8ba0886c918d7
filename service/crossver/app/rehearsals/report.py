"""The view model of a rehearsal's report, which is a query on its run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from crossver.app.queries.results import Result
from crossver.app.queries.show import run_answer
from crossver.app.rehearsals.jobs import AFTER, BEFORE, MIDWAY, JobTrial, Stage
from crossver.app.rehearsals.verdicts import Evidence, Remark, Verdicts, verdicts_of
from crossver.app.runs.reports import RunOverview, overview_of
from crossver.domain.errors import UnknownNameError
from crossver.domain.rehearsals.findings import Finding, Judgement, judgement_of
from crossver.domain.rehearsals.model import Rehearsal
from crossver.domain.rehearsals.steps import Step, Upgrade, upgrade_of
from crossver.domain.sites import site_of
from crossver.domain.sites.model import COMPILED, NOT_IN_FOLDER, Replacement, Site
from crossver.domain.sites.secrets import REDACTED
from crossver.domain.targets.model import Target
from crossver.domain.text.plurals import counted, first_few
from crossver.store.database import Database

_MOST_NAMED = 20


@dataclass(frozen=True, slots=True)
class ShownFinding:
    finding: Finding
    note: str
    words: Sequence[str]
    """These are left out if a blocker has quoted them already."""


@dataclass(frozen=True)
class RehearsalReport:
    overview: RunOverview
    site: Site | None
    """This is None if the run has nothing to measure."""
    evidence: Evidence

    @property
    def run(self) -> str:
        return self.overview.progress.run.id

    @property
    def title(self) -> str:
        return f"{self.evidence.rehearsal.site}: upgrade from {self.evidence.old} to {self.evidence.new}"

    @cached_property
    def _verdicts(self) -> Verdicts:
        if not self.overview.running:
            return verdicts_of(self.evidence)
        progress = self.overview.progress
        left = f"The run is {progress.state}, with {progress.done} of {counted(progress.total, 'measurement')} done"
        return Verdicts([], [Remark(left)])

    @property
    def blockers(self) -> Sequence[Remark]:
        return self._verdicts.blockers

    @property
    def untried(self) -> Sequence[Remark]:
        return self._verdicts.untried

    @property
    def verdict(self) -> str:
        if self.blockers:
            return f"Do not upgrade yet: {counted(len(self.blockers), 'blocker')}."
        if self.untried:
            return f"No verdict: no blocker was found, but {counted(len(self.untried), 'thing')} could not be tried."
        return "No blocker was found: the upgrade worked on the test cluster."

    @property
    def steps(self) -> Sequence[Step]:
        return self.evidence.upgrade.steps if self.evidence.upgrade else ()

    @property
    def steps_summary(self) -> str:
        checks = self.evidence.upgrade.start.checks if self.evidence.upgrade else {}
        if checks.get("queue"):
            return "One job was running, one pending and one held when it began."
        return "No job was in the queue when it began." if checks else "It was not tried."

    @property
    def jobs_summary(self) -> str:
        return "Each stage is a fresh cluster. Midway, the controller is new, and the nodes and clients are old."

    @property
    def jobs(self) -> Sequence[JobTrial]:
        return self.evidence.jobs

    @property
    def replacements(self) -> Sequence[Replacement]:
        return self.site.replacements if self.site else ()

    @property
    def findings(self) -> list[ShownFinding]:
        """Lists the new version's findings, and then those that only the old one has."""
        found = self.evidence
        old, new = (each.findings if each else [] for each in (found.old_judgement, found.new_judgement))
        known, still = ({each.identity for each in findings} for findings in (old, new))
        noted = [
            *((each, f"also on {found.old}" * (each.identity in known)) for each in new),
            *((each, f"on {found.old}") for each in old if each.identity not in still),
        ]
        return [ShownFinding(each, note, self.words_of(each)) for each, note in noted]

    def words_of(self, quoting: Finding | Step) -> Sequence[str]:
        is_quoted = any(list(quoting.words) == list(blocker.words) for blocker in self.blockers)
        return () if is_quoted else quoting.words

    @property
    def settings_summary(self) -> str:
        judgement, new = self.evidence.new_judgement, self.evidence.new
        if not judgement:
            return f"{new} has not judged the settings."
        severities = [each.severity.value for each in judgement.findings]
        counts = [f"{severities.count(each)} {each}" for each in dict.fromkeys(severities)]
        said = f"The daemons of {new} judged the settings: {', '.join(counts) or 'no complaint'}."
        return said + " Each fatal one was tried with the others taken out." * (len(judgement.fatal) > 1)

    @property
    def not_covered(self) -> list[str]:
        return list(_limits(self.site, self.evidence)) if self.site else []


def rehearsal_report(store: Database, run: str, as_of: datetime | None = None) -> RehearsalReport:
    overview = overview_of(store, run, as_of)
    if not (rehearsal := overview.progress.run.request.rehearsal):
        fault = f"run {run} is not a rehearsal"
        raise UnknownNameError(f'{fault}; "crossver runs wait {run}" prints it', on_pages=f"{fault}; see the page Runs")
    with store.read() as tx:
        answer = run_answer(tx, overview.progress.run, as_of)
    scripts = {section.reproducer.id: section.reproducer.script for section in answer.sections}
    site = site_of(scripts[rehearsal.upgrade]) if rehearsal.upgrade in scripts else None
    measured = [result.target for result in answer.results if result.digest]
    results = {(result.reproducer.id, result.target.source): result for result in answer.results}

    def result(id: str, target: Target | None) -> Result | None:
        return results.get((id, target.source)) if target else None

    def upgrade(id: str) -> Upgrade | None:
        accounting = id in scripts and scripts[id].slurm.accounting
        return upgrade_of(_output(result(id, new)), has_accounting=accounting) if id in scripts else None

    old, new = rehearsal.old_target, rehearsal.new_target
    cells = {
        "old settings": result(rehearsal.settings, old),
        "new settings": result(rehearsal.settings, new),
        "upgrade": result(rehearsal.upgrade, new),
        "control": result(rehearsal.control, new),
    }
    jobs = [
        JobTrial(
            job.name,
            [
                Stage(BEFORE, result(job.alone, old)),
                Stage(MIDWAY, result(job.midway, new)),
                Stage(AFTER, result(job.alone, new)),
            ],
        )
        for job in rehearsal.jobs
    ]
    before = _judgement(site, cells["old settings"])
    evidence = Evidence(
        rehearsal,
        (_name(rehearsal, old, rehearsal.old, measured), _name(rehearsal, new, rehearsal.new, measured)),
        answer.gaps,
        cells,
        before,
        _judgement(site, cells["new settings"], before),
        upgrade(rehearsal.upgrade),
        upgrade(rehearsal.control),
        jobs,
    )
    return RehearsalReport(overview, site, evidence)


def _name(rehearsal: Rehearsal, planned: Target | None, selector: str, measured: Sequence[Target]) -> str:
    """The plan has only a series for an image that was not built yet, so the outcomes know better."""
    if not planned:
        return selector
    target = next((each for each in measured if each.source == planned.source), planned)
    old, new = rehearsal.old_target, rehearsal.new_target
    return target.selector if old and new and old != new and old.version == new.version else str(target)


def _output(result: Result | None) -> str:
    return result.behaviour.stdout if result and result.digest and result.behaviour else ""


def _judgement(site: Site | None, result: Result | None, before: Judgement | None = None) -> Judgement | None:
    if not (site and result and _output(result)):
        return None
    lacking = [each.text for each in result.caveats if each.kind == "plugin"]
    return judgement_of(site, _output(result), lacking, before)


def _limits(site: Site, evidence: Evidence) -> Iterator[str]:
    yield (
        f"The test cluster has {len(site.nodes):,} of your {counted(site.declared_nodes, 'node')}. Its CPUs, memory "
        f"and GPUs are stand-ins, with no {'cgroups, ' * (not site.has_cgroups)}MPI or network fabric."
    )
    if site.has_cgroups:
        kind = "v1, as cgroup.conf says" if site.names_cgroup_v1 else "v2, or v1 where a node's Slurm has no other"
        yield f"Its cgroups were {kind}, on a virtual machine's kernel and without systemd."
    elif any("/cgroup" in each.was for each in site.replacements):
        yield "Your cgroup plugins were replaced. Rehearse with --vm to keep them."
    yield (
        f"It has {counted(len(site.replacements), 'replacement')}. The daemons read slurm.conf as you "
        "wrote it, but a value that was replaced was not put to work."
    )
    if plugins := _replaced_for(site, COMPILED):
        yield f"Your compiled plugins were not loaded: {plugins}. Build them again for the new version."
    if scripts := _replaced_for(site, NOT_IN_FOLDER):
        yield f"These scripts were not run: {scripts}. Copy them into the folder to have them tried."
    if evidence.upgrade and any(step.name == "accounting" and step.ok for step in evidence.upgrade.steps):
        yield "The database held only a few jobs. Converting yours takes longer and may fail, so try that on a copy."
    builds = (each.source for each in (evidence.rehearsal.old_target, evidence.rehearsal.new_target) if each)
    yield f"Slurm came from {' and '.join(dict.fromkeys(builds))}. Another build of the same version may do otherwise."
    if not evidence.jobs:
        yield "None of your own jobs was run. Give some with --job."
    for job in evidence.jobs:
        if any(each.result and REDACTED in each.result.reproducer.text for each in job.stages):
            yield f"{job.name} ran with {REDACTED} in place of what looked like a secret."
    yield "Backup controllers, slurmrestd and the tools that read the output of Slurm's commands were not tried."
    read = sorted({line.file for lines in site.lines.values() for line in lines} | set(site.scripts))
    yield f"Of your files, the daemons were given only {first_few(read, _MOST_NAMED)}."


def _replaced_for(site: Site, why: str) -> str:
    return first_few([f"{each.key} ({each.place})" for each in site.replacements if each.why == why], _MOST_NAMED)
