"""Prepares a new container for its command, and checks that it is really isolated."""

import re
import time
from collections.abc import Callable

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.reproducers.model import User
from crossver.domain.text.quoting import quoted
from crossver_workers.sandbox.containers import archives
from crossver_workers.sandbox.containers.channel import Channel
from crossver_workers.sandbox.containers.container import Container
from crossver_workers.sandbox.containers.engine_info import EngineInfo
from crossver_workers.sandbox.containers.options import SCRATCH, user_option
from crossver_workers.sandbox.interface import SandboxSpec

FIRST_WORDS = ("-c", f"echo; read -r token && . {archives.HERE}/init.sh")
"""These arguments make /bin/sh wait for the token, because init.sh may not have been copied in yet."""

_PATIENCE = 120
_HEED_STOP_EVERY = 0.05
# An engine mounts these over the image's, and fills them from the host's.
_OF_THE_HOST = {"/etc/hosts": b"127.0.0.1 localhost\n", "/etc/resolv.conf": b""}
_MOUNTED_FILES = (*_OF_THE_HOST, "/etc/hostname")
_EXPECTED = re.compile(
    r"/|/(proc|sys)(/.*)?|/dev(/(pts|mqueue|null|zero|full|u?random|tty))?|/run/(\.containerenv|secrets)"
)


def hosts_root(name: str) -> SandboxError:
    return SandboxError(
        f"{name} would run a script's `setup` as this host's root; use podman, or rootless Docker, or set "
        '"userns-remap": "default" in /etc/docker/daemon.json (for podman\'s socket: PODMAN_USERNS=auto:size=65536)'
    )


def before_start(site: EngineInfo, container: Container, plan: SandboxSpec) -> None:
    if site.podman:
        container.put(archives.packed(plan))


def after_start(
    site: EngineInfo, container: Container, plan: SandboxSpec, line: Channel, stopped: Callable[[], bool]
) -> None:
    frames: list[list[str]] = []

    def wait_for(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            if stopped():
                raise StoppedError("stopped before the sandbox started")
            if not line.is_open or time.monotonic() > deadline:
                cause = f"no sign of life in {_PATIENCE} s" if line.is_open else line.complaint
                raise SandboxError(f"the sandbox cannot start: {container.engine.name}: {cause}")
            frames.extend(line.receive(_HEED_STOP_EVERY))

    wait_for(lambda: line.stdout.of_the_engine)
    if not site.podman:
        container.put(archives.packed(plan, without=_MOUNTED_FILES))
    elif plan.user is User.ROOT:
        # podman gives a tmpfs to the container's user.
        container.put(archives.work_folder())
    line.send(line.token)
    wait_for(lambda: frames and frames[-1][0] == "ready")
    mounts = {words[1] for words in frames if words[0] == "mount"}
    _inspect(site, container.engine.name, frames, mounts)
    wanted = {**_OF_THE_HOST, **{file.path: file.content for file in plan.files if file.path in _MOUNTED_FILES}}
    if files := [word for path in wanted if path in mounts for word in (path, wanted[path].decode())]:
        write = 'while [ "$1" ]; do printf %s "$2" >"$1" || exit; shift 2; done'
        container.engine.ask("exec", user_option(User.ROOT), container.name, "/bin/sh", "-c", write, "sh", *files)


def _inspect(site: EngineInfo, name: str, frames: list[list[str]], mounts: set[str]) -> None:
    """Checks the running container, because an engine's configuration can add things that no option removes."""
    if not site.in_a_vm and any(words[0] == "ids" and words[2] == "0" for words in frames):
        raise hosts_root(name)
    if frames[-1] != ["ready", "1"]:
        raise SandboxError(f"{name} puts other processes in a container; take `pidns` out of containers.conf")
    if foreign := sorted(point for point in mounts - {*SCRATCH, *_MOUNTED_FILES} if not _EXPECTED.fullmatch(point)):
        raise SandboxError(
            f"{name} mounts {quoted(foreign[0])} in every container, where a script would see it; "
            "take it out of containers.conf or mounts.conf, or name a file without it in CONTAINERS_CONF"
        )
