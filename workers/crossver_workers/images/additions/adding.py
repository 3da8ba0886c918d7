"""Puts a source's additions into a tree: packages, debs, conda, pypi, and then setup with its files."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.text.quoting import quoted
from crossver_workers.images.additions import conda, mounts, slurm_plugins
from crossver_workers.images.backends.builder import MOUNT_POINT, Step, Tree
from crossver_workers.images.building import suites
from crossver_workers.images.building.environments import VENV, Environment
from crossver_workers.images.building.log import BuildLog
from crossver_workers.images.building.steps import Steps, script, text_of
from crossver_workers.images.inspection.inventory import inventory_of

_CONDA = "/opt/crossver/conda"
_CHANGED = "changed by setup: "


@dataclass(slots=True)
class Adding:
    tree: Tree
    environment: Environment
    steps: Steps
    contents: list[Digest] = field(default_factory=list)
    """These are the digests of the host files that were added, and of what setup changed."""
    exported: tuple[str, ...] = ()
    """If the origin is an exported image, this holds the implementation that it was exported for."""

    def add_all(self, *, with_packages: bool) -> None:
        source = self.steps.context.source
        if source.build_tools:
            self._packages("compiling/tools.sh", ())
        if with_packages and source.packages:
            self._packages("additions/packages.sh", source.packages)
        if source.debs:
            self._debs(Path(source.debs))
        # A header is not trusted, and anyone can publish on PyPI. So none of what it names there may run with the
        # network: a layer takes only wheels, which run nothing as they are installed, and takes them last.
        if source.is_layer and source.setup:
            self._setup(source.setup, [])
        if source.conda:
            self._conda()
        if source.pypi:
            self._pypi(source.pypi, only_wheels=source.is_layer)
        if not source.is_layer and (source.setup or source.files):
            self._setup(source.setup, [Path(name) for name in source.files])
        if source.prefix:
            self.environment = self.environment.with_prefix(source.prefix)

    def complete_suite(self) -> None:
        self._packages("additions/suite.sh", suites.arguments(self.steps.context.source))

    def _packages(self, name: str, arguments: Sequence[str]) -> None:
        # Not every package manager accepts `--`, so a name that looks like an option is refused.
        if odd := [package for package in self.steps.context.source.packages if package.startswith("-")]:
            raise BuildError(f"{quoted(odd[0])} is not the name of a package")
        self.steps.announce("adding packages")
        with mounts.mounted_folder(self.steps.context.folder) as mount:
            self.run(name, arguments, mount, "its packages cannot be installed", plain=True)

    def _debs(self, folder: Path) -> None:
        self.steps.announce("adding debs")
        if not (debs := sorted(folder.glob("*.deb"))):
            raise BuildError(f"{folder} holds no .deb file; set debs to the folder that does")
        with mounts.mounted_folder(self.steps.context.folder) as mount:
            (mount / "debs").mkdir()
            for deb in debs:
                shutil.copyfile(deb, mount / "debs" / deb.name)
            self.contents.append(mounts.digest_of_folder(mount))
            self.run("additions/debs.sh", (), mount, "its debs cannot be installed", plain=True)

    def _conda(self) -> None:
        context = self.steps.context
        self.steps.announce("adding conda packages")
        places = (_CONDA if number == 1 else f"{_CONDA}-{number}" for number in count(1))
        prefix = next(place for place in places if place not in self.environment.prefixes)
        image = inventory_of(self.tree.root, self.environment, self.steps)
        failure = "its conda packages cannot be installed"
        with (
            mounts.mounted_folder(context.folder) as mount,
            self.steps.logged(failure, BuildLog.ending) as on_line,
        ):
            conda.make_environment(mount / "conda", prefix, image, context, on_line)
            mounts.make_readable(mount)
            slurm_plugins.patch(mount / "conda")
            text = script(f"CROSSVER_MOUNT={MOUNT_POINT}", text_of("additions/conda.sh"))
            self.tree.run(Step("conda.sh", text, (prefix,), mount, only_names=True), on_line)
        self.environment = self.environment.with_prefix(prefix)

    def _pypi(self, requirements: Sequence[str], *, only_wheels: bool) -> None:
        self.steps.announce("adding PyPI packages")
        failure = "its PyPI packages cannot be installed"
        failure += " (a header takes only wheels; a source in crossver.toml takes any)" * only_wheels
        with mounts.mounted_folder(self.steps.context.folder) as mount:
            self.run("additions/pypi.sh", (VENV, ":all:" if only_wheels else ":none:", *requirements), mount, failure)
        self.environment = self.environment.with_prefix(VENV)

    def _setup(self, setup: str, files: Sequence[Path]) -> None:
        self.steps.announce("running setup")
        with mounts.mounted_folder(self.steps.context.folder) as mount:
            (mount / "files").mkdir()
            for path in files:
                _copy(path, mount / "files" / path.name)
            self.contents.append(mounts.digest_of_folder(mount))
            (mount / "setup").write_text(setup, encoding="utf-8")
            changes = self.run("additions/setup.sh", (), mount, "its setup failed", explain=BuildLog.ending)
        self.contents.append(digest_of(canonical(changes)))

    def run(
        self,
        name: str,
        arguments: Sequence[str],
        mount: Path,
        failure: str,
        *,
        plain: bool = False,
        explain: Callable[[BuildLog], str] = BuildLog.cause,
        output: Path | None = None,
    ) -> str:
        """Runs a script with the network. Returns the line in which it reports what it changed, if it prints one.

        A `plain` script does not get the prefixes, because a package's scripts expect their distribution's programs.
        `output` is a file in the mounted folder that the script may write to.
        """
        environment = replace(self.environment, prefixes=()) if plain else self.environment
        changes = ""

        def listen(line: str) -> None:
            nonlocal changes
            changes = line if line.startswith(_CHANGED) else changes
            on_line(line)

        mounts.write_network_settings(mount)
        mounts.make_readable(mount)
        if output:
            output.chmod(0o666)
        settings = f"export HOME=/root\nCROSSVER_MOUNT={MOUNT_POINT}\n. {mounts.SETTINGS}"
        text = script(environment.text, settings, text_of("additions/managers.sh"), text_of(name))
        with self.steps.logged(failure, explain) as on_line:
            step = Step(Path(name).name, text, tuple(arguments), mount, network=True, writes_mount=bool(output))
            self.tree.run(step, listen)
        return changes


def _copy(path: Path, copy: Path) -> None:
    if copy.exists():
        raise BuildError(f"two of its files are called {quoted(path.name)}; rename one, or give their folder")
    if path.is_dir():
        if copy.resolve().is_relative_to(path.resolve()):
            raise BuildError(f"{path} holds the cache of images; give only the files that setup needs")
        shutil.copytree(path, copy, symlinks=True)
    elif path.is_file():
        shutil.copy2(path, copy)
    else:
        raise BuildError(f"{path} is not a file or a folder; check the source's files")
