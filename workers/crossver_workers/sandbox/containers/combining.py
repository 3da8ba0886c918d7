"""Makes one image of a spec's roots, because neither engine can mount another image with a container's own ids."""

import secrets
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from crossver.domain.errors import SandboxError, StoppedError
from crossver_workers.container_engines import Engine, error_message
from crossver_workers.image_roots import EngineRoot
from crossver_workers.sandbox.interface import OTHER_ROOTS

_POLL_SECONDS = 0.1
_lock = threading.Lock()


def combined(engine: Engine, roots: Sequence[EngineRoot], stopped: Callable[[], bool]) -> str:
    """Returns an image of the first root that has the others under OTHER_ROOTS. The engine keeps it for later cells.

    Its tag contains the tag of each root, so that the image is removed together with any of them.
    """
    first, *others = (_tag_of(engine, root) for root in roots)
    prefix = "-".join([first, "with", *(other.rpartition(":")[2] for other in others), "as-"])
    while not _lock.acquire(timeout=_POLL_SECONDS):
        _check(stopped)
    try:
        listed = engine.ask("images", "--format", "{{.Repository}}:{{.Tag}}", first.rpartition(":")[0]).split()
        if kept := [tag for tag in listed if tag.startswith(prefix)]:
            return min(kept)
        # If two processes used one tag, the image of the first would be left without any, and never be removed.
        tag = prefix + secrets.token_hex(3)
        copies = (f"COPY --from={other} / {OTHER_ROOTS}/{number}/" for number, other in enumerate(others, 1))
        _build(engine, tag, "\n".join([f"FROM {first}", *copies, ""]), stopped)
        return tag
    finally:
        _lock.release()


def _tag_of(engine: Engine, root: EngineRoot) -> str:
    tags = engine.ask("image", "inspect", "--format", "{{range .RepoTags}}{{.}} {{end}}", root.id).split()
    # A user may have given the image a tag too, which would outlive it in the cache.
    if not (own := [tag for tag in tags if tag.startswith("localhost/crossver-")]):
        raise SandboxError(f"{engine.name} has lost the tag of the image {root.id[:12]}; build its source again")
    return min(own)


def _build(engine: Engine, tag: str, recipe: str, stopped: Callable[[], bool]) -> None:
    with tempfile.TemporaryDirectory(prefix="crossver-") as folder:
        Path(folder, "Dockerfile").write_text(recipe, encoding="utf-8")
        with subprocess.Popen(
            [*engine.command, "build", "--quiet", "--force-rm", "--pull=false", f"--tag={tag}", folder],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as build:
            try:
                output = _errors_of(build, stopped)
            finally:
                build.terminate()
    if build.returncode:
        raise SandboxError(f"`{engine.name} build` cannot combine the versions' images: {error_message(output)}")


def _errors_of(build: subprocess.Popen[bytes], stopped: Callable[[], bool]) -> bytes:
    while True:
        _check(stopped)
        with suppress(subprocess.TimeoutExpired):
            return build.communicate(timeout=_POLL_SECONDS)[1]


def _check(stopped: Callable[[], bool]) -> None:
    if stopped():
        raise StoppedError("stopped before the sandbox started")
