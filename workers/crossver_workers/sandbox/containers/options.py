"""Turns a spec into options for `create`, overriding whatever matters in the engine's own configuration."""

from collections.abc import Iterator
from pathlib import Path

from crossver.domain.reproducers.model import User
from crossver_workers.id_mapping import COUNT, ID_OF
from crossver_workers.sandbox.archives import SCRATCH
from crossver_workers.sandbox.capabilities import capabilities_of
from crossver_workers.sandbox.containers.engine_info import EngineInfo
from crossver_workers.sandbox.interface import MIB, WORK, SandboxSpec
from crossver_workers.sandbox.rlimits import SHARED_PROCESSES, ULIMITS

_MEMORY_OVERHEAD = 32 * MIB
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy", "all_proxy")
_PODMAN_ONLY = (
    *("--pid=private", "--uts=private", "--unsetenv-all", "--http-proxy=false", "--no-hosts"),
    *("--image-volume=ignore", "--systemd=false", "--sdnotify=ignore"),
)


def user_option(user: User) -> str:
    return f"--user={ID_OF[user]}:{ID_OF[user]}"


def options_for(engine_info: EngineInfo, spec: SandboxSpec) -> list[str]:
    # With SYS_PTRACE, root's watcher can read how much memory tester's processes share.
    capabilities = {*capabilities_of(spec), "SYS_PTRACE"} if spec.user is User.ROOT else ()
    return [
        *("--interactive", "--stop-timeout=0", "--init=false", "--read-only=false"),
        *(user_option(spec.user), f"--workdir={WORK}", f"--hostname={spec.hostname}"),
        *("--network=none", "--ipc=private", "--cgroupns=private", "--security-opt=no-new-privileges"),
        *("--cap-drop=ALL", *(f"--cap-add={name}" for name in sorted(capabilities))),
        # Both engines' AppArmor profiles forbid every mount, and a mixed cluster mounts each version's root.
        *(["--security-opt=apparmor=unconfined"] if spec.other_roots else []),
        *_isolation(engine_info),
        *_caps(engine_info, spec),
        *_scratch(engine_info, spec),
    ]


def _isolation(engine_info: EngineInfo) -> Iterator[str]:
    if engine_info.ids:
        yield from (
            f"--uidmap=0:{engine_info.ids.uid}:{COUNT}",
            f"--gidmap=0:{engine_info.ids.gid}:{COUNT}",
            *_PODMAN_ONLY,
        )
    else:
        # The client would fill these in from its configuration, and podman's service from its environment.
        yield from (f"--env={name}=" for proxy in _PROXIES for name in (proxy, proxy.upper()))
    # podman's service would mistake this option for a health check to run.
    if engine_info.ids or not engine_info.podman:
        yield "--no-healthcheck"
    yield f"--log-driver={'passthrough' if engine_info.direct else 'none'}"
    if engine_info.direct:
        yield "--env-host=false"
    elif engine_info.podman:
        # This hides the host's subscription secrets, which podman mounts there.
        yield "--tmpfs=/run/secrets:ro,notmpcopyup"
    # podman's service would look for the profile on its own machine.
    if engine_info.direct or not engine_info.podman:
        yield f"--security-opt=seccomp={Path(__file__).with_name('seccomp.json')}"


def _caps(engine_info: EngineInfo, spec: SandboxSpec) -> Iterator[str]:
    caps = spec.caps
    yield from (f"--ulimit={limit}" for limit in ULIMITS)
    # Unless the cell has its own user namespace, this limit counts other cells' processes too.
    processes = caps.processes if engine_info.ids else max(caps.processes, SHARED_PROCESSES)
    yield f"--ulimit=nproc={processes}:{processes}"
    if engine_info.caps_processes:
        yield f"--pids-limit={caps.processes}"
    if engine_info.caps_memory:
        # A cgroup also counts the files in a tmpfs, so this is only a backstop. The watcher enforces the real cap.
        most = caps.memory + caps.disk + _MEMORY_OVERHEAD
        yield from (f"--memory={most}", f"--memory-swap={most}")


def _scratch(engine_info: EngineInfo, spec: SandboxSpec) -> Iterator[str]:
    """`cp` cannot write to a tmpfs. So podman fills one from the folder under it, and Docker uses a tmpfs volume."""
    for place, mode in SCRATCH.items():
        options = f"nosuid,nodev,size={spec.caps.disk},mode={mode}"
        filled = place == WORK or any(file.path.startswith(f"{place}/") for file in spec.files)
        if engine_info.podman:
            owned = ",U" if place == WORK else ""
            yield f"--tmpfs={place}:exec,{options},{'tmpcopyup' if filled else 'notmpcopyup'}{owned}"
        elif filled:
            tmpfs = f'volume-opt=type=tmpfs,volume-opt=device=tmpfs,"volume-opt=o={options}"'
            yield f"--mount=type=volume,dst={place},volume-nocopy,{tmpfs}"
        else:
            yield f"--tmpfs={place}:exec,{options}"
    if spec.hosts_cluster:
        yield f"--tmpfs=/sys/fs/cgroup:size={MIB},mode=755{',notmpcopyup' if engine_info.podman else ''}"
