"""Turns a source into an image, using either builder."""

from collections.abc import Mapping
from dataclasses import replace

from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.targets.model import COREUTILS, SLURM, SUBJECTS, Target
from crossver.domain.targets.sources import Image, Source
from crossver.domain.targets.versions import Version
from crossver_workers.image_roots import Root
from crossver_workers.images import recipe
from crossver_workers.images.additions.adding import Adding
from crossver_workers.images.backends.builder import Builder, Tree
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import environments, suites
from crossver_workers.images.building.coreutils_layout import lay_out
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.steps import Steps
from crossver_workers.images.cache.generations import Built
from crossver_workers.images.compiling import records
from crossver_workers.images.compiling.compile_step import compile_source
from crossver_workers.images.inspection.coreutils import survey_of
from crossver_workers.images.inspection.detection import detect
from crossver_workers.images.inspection.inventory import inventory_of
from crossver_workers.images.inspection.versions import answer_to, reported_version


def build(context: BuildContext, builder: Builder) -> Built:
    source = context.source
    with context.log.open("w", encoding="utf-8", buffering=1) as file:
        steps = Steps(context, file)
        filled = _fill(builder, steps)
        code = compile_source(filled) if source.is_compiled else None
        whole, environment = filled.tree, filled.environment

        steps.announce("laying out the targets")
        steps.run_script(whole, "recipe/settle.sh", environment.compiler_prefixes)
        if environment.text:
            steps.run_script(whole, "shell/environment.sh", [environment.text])
        inventory = inventory_of(whole.root, environment, steps)
        if source.prefix.rstrip("/") in inventory.empty_prefixes:
            raise BuildError(f"its prefix {source.prefix} has no bin or sbin that any user may read; check the prefix")
        trees = {} if source.build_tools else _trees(whole, list(source.series or filled.exported), environment, steps)

        steps.announce("reading versions")
        versions = {name: _version(name, tree.root, context) for name, tree in trees.items()}
        packages = inventory.packages
        if code:
            laid_out = [tree for tree in trees.values() if tree is not whole]
            packages = {**packages, **records.record(versions, code, [whole, *laid_out], steps)}
        lacks = records.lacks_of(trees, packages, environment, steps)
        targets = sorted(
            Target(name, records.with_commit(name, versions[name], packages), source.name) for name in trees
        )
        roots = {name: tree.root for name, tree in trees.items()}
        if SLURM in roots:
            _check_slurm(roots[SLURM], environment, steps)

        # Without this, a power cut could keep the rename that publishes the image and lose its files.
        steps.announce("writing to disk")
        environments.save(environment, context.folder)
        with steps.logged() as on_line:
            builder.finish(on_line)
    made_of = [source.digest, recipe.layout(), filled.contents, inventory.architecture, packages]
    digest = digest_of(canonical([*made_of, list(map(str, targets))]))
    image = Image(digest, source.name, inventory.architecture, tuple(targets), {**packages, **lacks})
    return Built(image, context.folder, whole.root, roots)


def _fill(builder: Builder, steps: Steps) -> Adding:
    """Creates a tree from the source's origin, and installs the source's additions in it."""
    source, base = steps.context.source, steps.context.base
    if base:
        steps.announce("copying the base")
        with steps.logged() as on_line:
            tree = builder.adopt(base.whole, on_line)
        adding = Adding(tree, environments.load(base.path), steps, [base.image.digest])
    elif source.suite:
        adding = _suite(builder, steps)
        steps.run_script(adding.tree, "recipe/locale.sh", failure="its locale cannot be compiled")
    else:
        adding = _unpacked(source, builder, steps)
    # The additions of a compiled source are already in the image that it builds on.
    if not source.is_compiled:
        adding.add_all(with_packages=not source.suite)
    return adding


def _suite(builder: Builder, steps: Steps) -> Adding:
    source = steps.context.source
    with steps.logged() as on_line:
        if tree := builder.bootstrap(source, on_line):
            return Adding(tree, Environment(), steps)
    official = f"{suites.vendor_of(source)}:{source.suite}"
    try:
        adding = _unpacked(replace(source, suite="", mirror="", image=official), builder, steps)
    except BuildError as error:
        missing = suites.missing_packages(source)
        remedy = f"; on Debian or Ubuntu: sudo apt-get install {missing}" if missing else ""
        raise BuildError(f"{error}\nIt starts from {official} because mmdebstrap cannot be used here{remedy}") from None
    adding.complete_suite()
    return adding


def _unpacked(source: Source, builder: Builder, steps: Steps) -> Adding:
    # This import is late because it loads libraries that no other kind of build needs.
    from crossver_workers.images.origins import flatten

    archive = steps.context.folder / "origin.tar"
    steps.announce("reading the origin")
    with steps.logged() as on_line:
        origin = flatten(source, archive, on_line, steps.context.stop)
        steps.announce("unpacking the origin")
        tree = builder.unpack(archive, on_line)
    archive.unlink()
    failure = "an image needs a /bin/sh that runs on this machine, and basic tools"
    steps.run_script(tree, "shell/check_tools.sh", failure=failure)
    if label := origin.exported:
        return Adding(tree, label.environment, steps, [origin.digest], exported=(label.implementation,))
    return Adding(tree, environments.of_image(origin.env), steps, [origin.digest])


def _trees(whole: Tree, names: list[str], environment: Environment, steps: Steps) -> Mapping[str, Tree]:
    source = steps.context.source
    if names and not source.is_compiled and not set(names) & set(SUBJECTS[COREUTILS]):
        return dict.fromkeys(names, whole)
    survey = survey_of(whole.root, environment, steps)
    if names and source.is_compiled:
        # Otherwise the base's own program would answer in the name of the source code.
        installed = detect(whole.root, survey, environment, steps)
        if absent := [name for name in names if name not in installed]:
            raise BuildError(f'its source code installs {", ".join(installed)} but no {absent[0]}; check its "targets"')
    trees = {}
    for name in names or detect(whole.root, survey, environment, steps):
        if name not in SUBJECTS[COREUTILS]:
            trees[name] = whole
        elif installation := survey.first(name):
            trees[name] = lay_out(whole, installation, survey, environment, steps)
        else:
            raise BuildError(f"it holds no {name} in {':'.join(survey.folders)}; check its packages and prefix")
    return trees


def _version(name: str, root: Root, context: BuildContext) -> Version:
    if not (command := context.source.version_commands.get(name)):
        return reported_version(name, root, context.probe)
    version, said = answer_to(command, root, context.probe)
    if not version:
        raise BuildError(
            f"`{command}` failed or printed no version of {name}: {said.strip()[-300:]!r}; "
            "check the subject's version command and the source's packages"
        )
    return version


def _check_slurm(root: Root, environment: Environment, steps: Steps) -> None:
    lines = steps.ask(root, environment, "shell/check_slurm_tools.sh")
    if lacks := [line.removeprefix("lacks ") for line in lines if line.startswith("lacks ")]:
        raise BuildError(
            f"its Slurm cannot run a cluster without {', '.join(lacks)}; "
            "add that to the source's packages, or name its targets and leave slurm out"
        )
