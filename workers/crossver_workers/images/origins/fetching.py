"""Pulls, saves or builds an image with this machine's own tools, so that their settings and logins apply."""

import os
import re
import secrets
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.errors import BuildError, SandboxError
from crossver.domain.targets.sources import ENGINES, Source
from crossver.domain.text.quoting import printable, quoted, shortened
from crossver_workers.container_engines import Engine, build_network, find_engine
from crossver_workers.images.building import programs
from crossver_workers.images.origins.streams import opened

_NAME = re.compile(r"[A-Za-z0-9\[][\w.:/@+\[\]-]*", re.ASCII)
_REGISTRY = "docker://"
_REPOSITORY = "localhost/crossver-containerfile"
_NOTE = "engine"
_SHOWN = 4


@dataclass(frozen=True, slots=True)
class FetchContext:
    scratch: Path
    """Programs start in this folder. They are given relative paths, because they treat a colon as a separator."""
    on_line: Callable[[str], None]
    stop: threading.Event

    def run(self, *argv: str) -> str | None:
        """Returns why it failed, if it did."""
        last: deque[str] = deque(maxlen=_SHOWN)

        def on_line(line: str) -> None:
            self.on_line(line)
            if line.strip():
                last.append(f"  {printable(shortened(line.strip(), 400))}")

        code = programs.run(argv, on_line, self.stop, folder=self.scratch)
        return ("\n".join(last) or f"  it ended with code {code}") if code else None


def fetch(source: Source, context: FetchContext) -> Path:
    """Returns the image as a file or a folder in the scratch space."""
    if source.containerfile:
        return _built(Path(source.containerfile), context)
    if source.image.startswith(ENGINES) and not source.image.startswith(_REGISTRY):
        engine, _, name = source.image.partition(":")
        return _held(engine, _checked(name), context)
    return _pulled(_checked(source.image.removeprefix(_REGISTRY)), context)


def forget(scratch: Path) -> None:
    """Removes the image that a Containerfile was built into, if one was."""
    with suppress(FileNotFoundError, ValueError, SandboxError):
        name, build = (scratch / _NOTE).read_text(encoding="ascii").split()
        if f"{name}:" in ENGINES:
            find_engine(name).attempt("rmi", f"{_REPOSITORY}:{build}")


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name) or ":/" in name:
        raise BuildError(
            f"{quoted(name)} is not the name of an image; "
            "write NAME:TAG, podman:NAME, docker:NAME, oci-archive:FILE, docker-archive:FILE or oci:FOLDER"
        )
    return name


def _engines(causes: list[str]) -> Iterator[Engine]:
    """Yields the engines that work, the user's choice first. Adds to `causes` why an installed one does not."""
    for name in sorted(("podman", "docker"), key=lambda name: name != os.environ.get("CROSSVER_RUNTIME")):
        if shutil.which(name):
            try:
                yield find_engine(name)
            except SandboxError as error:
                causes.append(f"  {error}")


def _holds(engine: Engine, name: str) -> bool:
    return engine.attempt("image", "inspect", "--format", "{{.Id}}", name).returncode == 0


def _saved(engine: Engine, name: str, context: FetchContext) -> Path:
    file = context.scratch / "image.tar"
    if cause := context.run(*engine.command, "save", "--output", file.name, name):
        raise BuildError(f"{engine.name} cannot save {name}:\n{cause}")
    return file


def _held(engine_name: str, name: str, context: FetchContext) -> Path:
    try:
        engine = find_engine(engine_name)
    except SandboxError as error:
        raise BuildError(f"{engine_name}:{name} cannot be read: {error}") from None
    if not _holds(engine, name):
        raise BuildError(f"{engine.name} holds no image {name}; see `{engine.name} images`, or pull or load it first")
    return _saved(engine, name, context)


def _pulled(name: str, context: FetchContext) -> Path:
    causes: list[str] = []
    if skopeo := shutil.which("skopeo"):
        folder = context.scratch / "image"
        if not (cause := context.run(skopeo, "--override-os", "linux", "copy", _REGISTRY + name, f"oci:{folder.name}")):
            return folder
        causes.append(cause)
    tried = []
    for engine in _engines(causes):
        if not (cause := context.run(*engine.command, "pull", name)):
            return _saved(engine, name, context)
        causes.append(cause)
        tried.append(engine)
    if holder := next((engine for engine in tried if _holds(engine, name)), None):
        context.on_line(f"{name} cannot be pulled, so the copy that {holder.name} holds is used as it is")
        return _saved(holder, name, context)
    if not causes:
        raise BuildError(
            f"{name} is in a registry, and this machine has no skopeo, podman or docker to fetch it; "
            "install one, or save the image elsewhere and give it as oci-archive:FILE"
        )
    raise BuildError("\n".join([f"{name} cannot be pulled:", *causes, "Check its name, the network and your login."]))


def _built(containerfile: Path, context: FetchContext) -> Path:
    opened(containerfile).close()
    causes: list[str] = []
    if not (engine := next(_engines(causes), None)):
        raise BuildError("\n".join([f"{containerfile} needs podman or docker to build it; install one", *causes]))
    build = secrets.token_hex(8)
    (context.scratch / _NOTE).write_text(f"{engine.name} {build}", encoding="ascii")
    tag = f"{_REPOSITORY}:{build}"
    # The cache is off because a rebuild is meant to get what is new, and cached layers would be left behind.
    fresh = ("--layers=false",) if engine.name == "podman" else ("--no-cache",)
    options = (*fresh, "--force-rm", *build_network(engine), "--tag", tag, "--file", str(containerfile))
    try:
        if cause := context.run(*engine.command, "build", *options, str(containerfile.parent)):
            raise BuildError(f"{engine.name} cannot build {containerfile}:\n{cause}")
        return _saved(engine, tag, context)
    finally:
        forget(context.scratch)
