"""Detects which targets an image holds when its source does not list them."""

from crossver.domain.errors import BuildError
from crossver.domain.targets.model import COREUTILS, SLURM, SUBJECTS
from crossver_workers.image_roots import Root
from crossver_workers.images.building import environments
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps
from crossver_workers.images.inspection.coreutils import Survey, survey_of
from crossver_workers.images.inspection.versions import answer_to


def detect(root: Root, survey: Survey, environment: Environment, steps: Steps) -> list[str]:
    """Returns the implementations that the image adds or changes. Inherited ones are already its base's targets."""
    source, base = steps.context.source, steps.context.base
    found = _fingerprints(root, survey, environment, steps)
    inherited = {}
    if base and found:
        before = environments.load(base.path)
        inherited = _fingerprints(base.whole, survey_of(base.whole, before, steps), before, steps)
    if own := [name for name, fingerprint in found.items() if fingerprint != inherited.get(name)]:
        return own
    if source.is_compiled:
        raise BuildError("its source code installs no Slurm or coreutils; declare any other program as a [[subject]]")
    if base and found:
        raise BuildError(
            f"it changes none of the targets of {base.image.source} ({', '.join(found)}), and adds none; "
            "give it a prefix if its programs are not on PATH, or name its targets"
        )
    sought = ", ".join([SLURM, *SUBJECTS[COREUTILS], *source.version_commands])
    raise BuildError(f"it holds none of {sought}; give it a prefix if its programs are not on PATH")


def _fingerprints(root: Root, survey: Survey, environment: Environment, steps: Steps) -> dict[str, list[str]]:
    """Returns, for each implementation, lines that would differ for any other build of it."""

    def fingerprint(program: str) -> list[str]:
        return steps.ask(root, environment, "shell/fingerprint.sh", program)

    fingerprints = {SLURM: fingerprint("slurmctld")}
    for name in SUBJECTS[COREUTILS]:
        fingerprints[name] = fingerprint(each.tools["ls"]) if (each := survey.first(name)) else []
    for name, command in steps.context.source.version_commands.items():
        version, _ = answer_to(command, root, steps.context.probe)
        fingerprints[name] = [str(version), *fingerprint(command.split()[0])] if version else []
    return {name: lines for name, lines in fingerprints.items() if lines}
