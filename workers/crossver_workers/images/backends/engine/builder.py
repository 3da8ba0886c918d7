"""Builds with podman or docker. Each step runs in a container, and its changes become a layer."""

import itertools
import os
import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from crossver.domain.errors import BuildError, SandboxError, StoppedError
from crossver.domain.targets.sources import Source
from crossver_workers.container_engines import Engine, build_network, error_message
from crossver_workers.image_roots import EngineRoot, Root
from crossver_workers.images.backends.builder import MOUNT_POINT, OnLine, Step, StepError
from crossver_workers.images.backends.engine import names, owners
from crossver_workers.images.backends.folder.builder import FolderBuilder, bootstrap_to
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import programs, suites

_CONFINED = (
    # On this machine's network, raw sockets would let a package's script listen in.
    *("--cap-drop=NET_RAW", "--cap-drop=MKNOD", "--cap-add=SYS_CHROOT", "--security-opt=no-new-privileges"),
    # SELinux would keep the step from reading its mounted folder, and a home on NFS cannot be labelled.
    "--security-opt=label=disable",
    # podman can leave its own /dev/shm mounted once its client is gone, and then cannot remove the container.
    *("--ipc=none", "--tmpfs=/dev/shm:mode=1777"),
)
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
# An engine hands the user's proxies to a container, and would commit them with their passwords.
_NO_PROXIES = tuple(f"--env={name}=" for proxy in _PROXIES for name in (proxy, proxy.upper()))
_STORE = {"podman": "{{.Store.GraphRoot}}", "docker": "{{.DockerRootDir}}"}


@dataclass(slots=True)
class EngineTree:
    """A tree has one tag at a time, which protects it from `image prune`."""

    builder: "EngineBuilder"
    tag: str
    root: EngineRoot

    def run(self, step: Step, on_line: OnLine) -> None:
        after = self.builder.run_step(self, step, on_line)
        self.tag, self.root = after.tag, after.root

    def branch(self, name: str, on_line: OnLine) -> "EngineTree":
        return self.builder.adopt(self.root, on_line)


class EngineBuilder:
    def __init__(self, engine: Engine, context: BuildContext) -> None:
        self._engine = engine
        self._context = context
        self._names = names.note_in(context.folder)
        self._numbers = map(str, itertools.count(1))
        self._marks = ("--change", f"LABEL {names.LABEL}={self._names.build}", "--change", 'CMD ["/bin/sh"]')
        self._ids = owners.range_for(engine)
        self._keeps_host_ids = False

    def bootstrap(self, source: Source, on_line: OnLine) -> EngineTree | None:
        archive = self._context.folder / "suite.tar"
        if (
            suites.missing_packages(source)
            or not _has_namespaces(self._context, on_line)
            or not bootstrap_to(archive, self._context, on_line)
        ):
            return None
        self._context.report(f"handing it to {self._engine.name}")
        tree = self.unpack(archive, on_line)
        archive.unlink()
        return tree

    def unpack(self, archive: Path, on_line: OnLine) -> EngineTree:
        tag = self._names.tag(next(self._numbers))
        # Relative, because podman takes a colon in a path for a separator.
        self._call("import", *self._marks, f"./{archive.relative_to(self._context.folder)}", tag)
        return self._tree(tag)

    def adopt(self, whole: Root, on_line: OnLine) -> EngineTree:
        assert isinstance(whole, EngineRoot)
        tag = self._names.tag(next(self._numbers))
        self._call("tag", whole.id, tag)
        return EngineTree(self, tag, whole)

    def finish(self, on_line: OnLine) -> None:
        """Syncs the engine's store if this user can read it. Otherwise, syncing is left to the engine."""
        store = self._ask("info", "--format", _STORE[self._engine.name])
        folders = [folder for folder in (store, str(self._context.folder)) if os.access(folder, os.R_OK)]
        if code := programs.run(["sync", "-f", *folders], on_line, self._context.stop):
            raise StepError(code)

    def run_step(self, tree: EngineTree, step: Step, on_line: OnLine) -> EngineTree:
        """Runs the step, and returns the new tree that replaces the given one."""
        container = self._names.container(next(self._numbers))
        first = Path(__file__).with_name("step.sh").read_text(encoding="utf-8")
        command = ("/bin/sh", "-c", first, "step.sh", MOUNT_POINT, *step.argv)
        self._call("create", f"--name={container}", *self._options(step), tree.root.id, *command)
        try:
            # The lock is not passed on, because the engine's monitor could hold it forever. `clear` ends the container
            # instead.
            start = [*self._engine.command, "start", "--attach", "--interactive", container]
            if code := programs.run(start, on_line, self._context.stop):
                raise StepError(code)
            after = self._committed(container, on_line)
        finally:
            self._engine.attempt("rm", "--force", container)
        # If a probe's container still uses the old image, its tag stays until the generation is cleared.
        self._engine.attempt("rmi", tree.tag)
        return after

    @cached_property
    def _network(self) -> list[str]:
        return build_network(self._engine)

    def _options(self, step: Step) -> list[str]:
        options = [*self._engine.run_options, *_CONFINED, *_NO_PROXIES, "--interactive", "--pull=never"]
        options += [f"--label={names.LABEL}={self._names.build}", "--log-driver=none", "--workdir=/"]
        options += self._network if step.network else ["--network=none"]
        if step.mount:
            source = f"source={step.mount}".replace('"', '""')
            access = "" if step.writes_mount else ",readonly"
            options.append(f'--mount=type=bind,"{source}",target={MOUNT_POINT}{access}')
        return [*options, *(owners.options(self._ids) if self._ids else ())]

    def _committed(self, container: str, on_line: OnLine) -> EngineTree:
        engine, ids, tag = self._engine, self._ids, self._names.tag(next(self._numbers))
        if ids and self._keeps_host_ids:
            owners.restore(engine, container, ids)
        try:
            self._call("commit", *self._marks, container, tag)
        except BuildError as error:
            # Newer docker clients word this call in a way that podman's older services cannot read.
            if "Decode(): EOF" not in str(error):
                raise
            on_line(f"{error}; so the whole tree is copied")
            return self._copied(container, on_line)
        if ids and not self._keeps_host_ids and owners.kept_host_ids(engine, tag, ids):
            self._keeps_host_ids = True
            self._call("rmi", tag)
            return self._committed(container, on_line)
        return self._tree(tag)

    def _copied(self, container: str, on_line: OnLine) -> EngineTree:
        archive = self._context.folder / "exported.tar"
        try:
            self._call("export", "--output", archive.name, container)
            owners.restore_in_archive(archive)
            return self.unpack(archive, on_line)
        finally:
            archive.unlink(missing_ok=True)

    def _tree(self, tag: str) -> EngineTree:
        image_id = self._ask("image", "inspect", "--format", "{{.Id}}", tag)
        return EngineTree(self, tag, EngineRoot(names.bare(image_id)))

    def _ask(self, *words: str) -> str:
        try:
            return self._engine.ask(*words)
        except SandboxError as error:
            raise BuildError(str(error)) from None

    def _call(self, *words: str) -> None:
        """Runs an engine command to its end under the build's lock, so that it creates nothing after `clear`."""
        context, output = self._context, list[str]()
        if context.stop.is_set():
            raise StoppedError("the build was stopped")
        argv = [*self._engine.command, *words]
        if programs.run(argv, output.append, threading.Event(), folder=context.folder, lock=context.lock):
            cause = error_message("\n".join(output[-3:]).encode())
            full = "; free some space in the engine's store" if "no space left" in cause.lower() else ""
            raise BuildError(f"`{self._engine.name} {words[0]}` failed: {cause}{full}")


def _has_namespaces(context: BuildContext, on_line: OnLine) -> bool:
    """Tells whether mmdebstrap can run as root in a user namespace. Many hosts use an engine because it cannot."""
    try:
        FolderBuilder(context)
    except (BuildError, SandboxError) as error:
        on_line(f"mmdebstrap cannot be used: {error}")
        return False
    return True
