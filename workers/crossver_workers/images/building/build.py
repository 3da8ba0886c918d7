"""Turns a source into an image, using either builder."""

from collections.abc import Mapping
from dataclasses import replace

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.targets.model import COREUTILS, SLURM, SUBJECTS, Target
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.versions import Version
from crossver_workers.images import recipe
from crossver_workers.images.additions.adding import Adding
from crossver_workers.images.backends.builder import Builder, Tree
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import environments, suites
from crossver_workers.images.building.coreutils_layout import lay_out
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.inspection.coreutils import survey_of
from crossver_workers.images.inspection.detection import detect
from crossver_workers.images.inspection.inventory import inventory_of
from crossver_workers.images.inspection.versions import answer_to, reported_version
from crossver_workers.roots import Root


def build(job: BuildContext, builder: Builder) -> Built:
    source = job.source
    with job.log.open("w", encoding="utf-8", buffering=1) as file:
        steps = Steps(job, file)
        filled = _fill(builder, steps)
        whole, environment = filled.tree, filled.environment

        steps.announce("laying out the targets")
        steps.arrange(whole, "recipe/settle.sh", environment.developed)
        if environment.text:
            steps.arrange(whole, "shell/environment.sh", [environment.text])
        inventory = inventory_of(whole.root, environment, steps)
        if source.prefix.rstrip("/") in inventory.empty_prefixes:
            raise BuildError(f"its prefix {source.prefix} has no bin or sbin that any user may read; check the prefix")
        roots = _roots(whole, environment, steps)

        steps.announce("reading versions")
        targets = sorted(Target(name, _version(name, root, job), source.name) for name, root in roots.items())
        if SLURM in roots:
            _check_slurm(roots[SLURM], environment, steps)

        # Without this, a power cut could keep the rename that publishes the image and lose its files.
        steps.announce("writing to disk")
        environments.keep(environment, job.folder)
        with steps.logged() as on_line:
            builder.finish(on_line)
    made_of = [source.digest, recipe.layout(), filled.contents, inventory.architecture, inventory.packages]
    digest = digest_of(canonical([*made_of, list(map(str, targets))]))
    image = Image(digest, source.name, inventory.architecture, tuple(targets), inventory.packages)
    return Built(image, job.folder, whole.root, roots)


def _fill(builder: Builder, steps: Steps) -> Adding:
    """Creates a tree from the source's origin, and installs the source's additions in it."""
    source, base = steps.job.source, steps.job.base
    if base:
        steps.announce("copying the base")
        with steps.logged() as on_line:
            tree = builder.adopt(base.whole, on_line)
        adding = Adding(tree, environments.kept_in(base.path), steps, [base.image.digest])
    elif source.suite:
        adding = _suite(builder, steps)
    else:
        adding = _unpacked(source, builder, steps)
    adding.add_all(with_packages=not source.suite)
    return adding


def _suite(builder: Builder, steps: Steps) -> Adding:
    source = steps.job.source
    with steps.logged() as on_line:
        if tree := builder.bootstrap(source, on_line):
            return Adding(tree, Environment(), steps)
    official = f"{suites.vendor_of(source)}:{source.suite}"
    try:
        adding = _unpacked(replace(source, suite="", mirror="", image=official), builder, steps)
    except BuildError as error:
        lack = suites.lack_for(source)
        remedy = f"; on Debian or Ubuntu: sudo apt-get install {lack}" if lack else ""
        raise BuildError(f"{error}\nIt starts from {official} because mmdebstrap cannot be used here{remedy}") from None
    adding.complete_suite()
    return adding


def _unpacked(source: Source, builder: Builder, steps: Steps) -> Adding:
    # This import is late because it loads libraries that no other kind of build needs.
    from crossver_workers.images.origins import flatten

    archive = steps.job.folder / "origin.tar"
    steps.announce("reading the origin")
    with steps.logged() as on_line:
        origin = flatten(source, archive, on_line, steps.job.stop)
        steps.announce("unpacking the origin")
        tree = builder.unpack(archive, on_line)
    archive.unlink()
    failure = "an image needs a /bin/sh that runs on this machine, and basic tools"
    steps.arrange(tree, "shell/needs.sh", failure=failure)
    return Adding(tree, environments.of_image(origin.env), steps, [origin.digest])


def _roots(whole: Tree, environment: Environment, steps: Steps) -> Mapping[str, Root]:
    names = list(steps.job.source.series)
    if names and not set(names) & set(SUBJECTS[COREUTILS]):
        return dict.fromkeys(names, whole.root)
    survey = survey_of(whole.root, environment, steps)
    roots = {}
    for name in names or detect(whole.root, survey, environment, steps):
        if name not in SUBJECTS[COREUTILS]:
            roots[name] = whole.root
        elif installation := survey.first(name):
            roots[name] = lay_out(whole, installation, survey, environment, steps).root
        else:
            raise BuildError(f"it holds no {name} in {':'.join(survey.folders)}; check its packages and prefix")
    return roots


def _version(name: str, root: Root, job: BuildContext) -> Version:
    if not (command := job.source.version_commands.get(name)):
        return reported_version(name, root, job.probe)
    version, said = answer_to(command, root, job.probe)
    if not version:
        raise BuildError(
            f"`{command}` failed or printed no version of {name}: {said.strip()[-300:]!r}; "
            "check the subject's version command and the source's packages"
        )
    return version


def _check_slurm(root: Root, environment: Environment, steps: Steps) -> None:
    lines = steps.ask(root, environment, "shell/slurm-needs.sh")
    if lacks := [line.removeprefix("lacks ") for line in lines if line.startswith("lacks ")]:
        raise BuildError(
            f"its Slurm cannot run a cluster without {', '.join(lacks)}; "
            "add that to the source's packages, or name its targets and leave slurm out"
        )
