"""Prepares a new container for its command, and checks that it is really isolated."""

import re
import time
from collections.abc import Callable

from crossver.domain.errors import SandboxError, StoppedError
from crossver.domain.reproducers.model import User
from crossver.domain.text.quoting import quoted
from crossver_workers.sandbox.archives import SCRATCH, work_folder
from crossver_workers.sandbox.containers import archives
from crossver_workers.sandbox.containers.channel import Channel
from crossver_workers.sandbox.containers.container import Container
from crossver_workers.sandbox.containers.engine_info import EngineInfo
from crossver_workers.sandbox.containers.options import user_option
from crossver_workers.sandbox.interface import SandboxSpec

SHELL_ARGUMENTS = ("-c", f"echo; read -r token && . {archives.HERE}/init.sh")
"""These arguments make /bin/sh wait for the token, because init.sh may not have been copied in yet."""

_TIMEOUT_SECONDS = 120
_STOP_POLL_SECONDS = 0.05
# An engine mounts these over the image's, and fills them from the host's.
_HOST_FILES = {"/etc/hosts": b"127.0.0.1 localhost\n", "/etc/resolv.conf": b""}
_MOUNTED_FILES = (*_HOST_FILES, "/etc/hostname")
_EXPECTED = re.compile(
    r"/|/(proc|sys)(/.*)?|/dev(/(pts|mqueue|null|zero|full|u?random|tty))?|/run/(\.containerenv|secrets)"
)


def host_root_error(name: str) -> SandboxError:
    return SandboxError(
        f"{name} would run a script's `setup` as this host's root; use podman, or rootless Docker, or set "
        '"userns-remap": "default" in /etc/docker/daemon.json (for podman\'s socket: PODMAN_USERNS=auto:size=65536)'
    )


def before_start(engine_info: EngineInfo, container: Container, spec: SandboxSpec) -> None:
    if engine_info.podman:
        container.put(archives.packed(spec))


def after_start(
    engine_info: EngineInfo, container: Container, spec: SandboxSpec, channel: Channel, stopped: Callable[[], bool]
) -> None:
    frames: list[list[str]] = []

    def wait_for(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _TIMEOUT_SECONDS
        while not condition():
            if stopped():
                raise StoppedError("stopped before the sandbox started")
            if not channel.is_open or time.monotonic() > deadline:
                cause = (
                    f"the container did not answer within {_TIMEOUT_SECONDS} s"
                    if channel.is_open
                    else channel.error_message
                )
                raise SandboxError(f"the sandbox cannot start: {container.engine.name}: {cause}")
            frames.extend(channel.receive(_STOP_POLL_SECONDS))

    wait_for(lambda: channel.stdout.engine_output)
    if not engine_info.podman:
        container.put(archives.packed(spec, without=_MOUNTED_FILES))
    elif spec.user is User.ROOT:
        # podman gives a tmpfs to the container's user.
        container.put(work_folder())
    channel.send(channel.token)
    wait_for(lambda: frames and frames[-1][0] == "ready")
    mounts = {words[1] for words in frames if words[0] == "mount"}
    _inspect(engine_info, container.engine.name, frames, mounts)
    wanted = {**_HOST_FILES, **{file.path: file.content for file in spec.files if file.path in _MOUNTED_FILES}}
    if files := [word for path in wanted if path in mounts for word in (path, wanted[path].decode())]:
        write = 'while [ "$1" ]; do printf %s "$2" >"$1" || exit; shift 2; done'
        container.engine.ask("exec", user_option(User.ROOT), container.name, "/bin/sh", "-c", write, "sh", *files)


def _inspect(engine_info: EngineInfo, name: str, frames: list[list[str]], mounts: set[str]) -> None:
    """Checks the running container, because an engine's configuration can add things that no option removes."""
    if not engine_info.in_a_vm and any(words[0] == "ids" and words[2] == "0" for words in frames):
        raise host_root_error(name)
    if frames[-1] != ["ready", "1"]:
        raise SandboxError(f"{name} puts other processes in a container; take `pidns` out of containers.conf")
    if foreign := sorted(point for point in mounts - {*SCRATCH, *_MOUNTED_FILES} if not _EXPECTED.fullmatch(point)):
        raise SandboxError(
            f"{name} mounts {quoted(foreign[0])} in every container, where a script would see it; "
            "take it out of containers.conf or mounts.conf, or name a file without it in CONTAINERS_CONF"
        )
