"""Turns a spec into options for `create`, overriding whatever matters in the engine's own configuration."""

from collections.abc import Iterator
from pathlib import Path

from crossver.domain.reproducers.model import User
from crossver_workers.ids import COUNT, ID_OF
from crossver_workers.sandbox.capabilities import capabilities_of
from crossver_workers.sandbox.containers.engine_info import EngineInfo
from crossver_workers.sandbox.interface import MIB, WORK, SandboxSpec

SCRATCH = {WORK: "755", "/tmp": "1777", "/var/tmp": "1777", "/dev/shm": "1777"}
"""Each of these folders is a tmpfs with the given mode."""

_FOR_PLUMBING = 32 * MIB
_SHARED_PROCESSES = 4096
_LIMITS = (
    # With a limit of 0 the kernel still passes a crash to the host's core handler. A limit of 1 tells it not to.
    *("core=1:1", "nofile=1024:4096", f"stack={8 * MIB}:-1", "memlock=65536:65536"),
    *("msgqueue=819200:819200", "sigpending=2048:2048", "nice=0:0", "rtprio=0:0"),
)
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "no_proxy", "all_proxy")
_PODMAN_ALONE = (
    *("--pid=private", "--uts=private", "--unsetenv-all", "--http-proxy=false", "--no-hosts"),
    *("--image-volume=ignore", "--systemd=false", "--sdnotify=ignore"),
)


def user_option(user: User) -> str:
    return f"--user={ID_OF[user]}:{ID_OF[user]}"


def options_for(site: EngineInfo, plan: SandboxSpec) -> list[str]:
    # With SYS_PTRACE, root's watcher can read how much memory tester's processes share.
    powers = {*capabilities_of(plan), "SYS_PTRACE"} if plan.user is User.ROOT else ()
    return [
        *("--interactive", "--stop-timeout=0", "--init=false", "--read-only=false"),
        *(user_option(plan.user), f"--workdir={WORK}", f"--hostname={plan.hostname}"),
        *("--network=none", "--ipc=private", "--cgroupns=private", "--security-opt=no-new-privileges"),
        *("--cap-drop=ALL", *(f"--cap-add={name}" for name in sorted(powers))),
        *_apart(site),
        *_caps(site, plan),
        *_scratch(site, plan),
    ]


def _apart(site: EngineInfo) -> Iterator[str]:
    if site.ids:
        yield from (f"--uidmap=0:{site.ids.uid}:{COUNT}", f"--gidmap=0:{site.ids.gid}:{COUNT}", *_PODMAN_ALONE)
    else:
        # The client would fill these in from its configuration, and podman's service from its environment.
        yield from (f"--env={name}=" for proxy in _PROXIES for name in (proxy, proxy.upper()))
    # podman's service would mistake this option for a health check to run.
    if site.ids or not site.podman:
        yield "--no-healthcheck"
    yield f"--log-driver={'passthrough' if site.direct else 'none'}"
    if site.direct:
        yield "--env-host=false"
    elif site.podman:
        # This hides the host's subscription secrets, which podman mounts there.
        yield "--tmpfs=/run/secrets:ro,notmpcopyup"
    # podman's service would look for the profile on its own machine.
    if site.direct or not site.podman:
        yield f"--security-opt=seccomp={Path(__file__).with_name('seccomp.json')}"


def _caps(site: EngineInfo, plan: SandboxSpec) -> Iterator[str]:
    caps = plan.caps
    yield from (f"--ulimit={limit}" for limit in _LIMITS)
    # Unless the cell has its own user namespace, this limit counts other cells' processes too.
    processes = caps.processes if site.ids else max(caps.processes, _SHARED_PROCESSES)
    yield f"--ulimit=nproc={processes}:{processes}"
    if site.caps_processes:
        yield f"--pids-limit={caps.processes}"
    if site.caps_memory:
        # A cgroup also counts the files in a tmpfs, so this is only a backstop. The watcher enforces the real cap.
        most = caps.memory + caps.disk + _FOR_PLUMBING
        yield from (f"--memory={most}", f"--memory-swap={most}")


def _scratch(site: EngineInfo, plan: SandboxSpec) -> Iterator[str]:
    """`cp` cannot write to a tmpfs. So podman fills one from the folder under it, and Docker uses a tmpfs volume."""
    for place, mode in SCRATCH.items():
        options = f"nosuid,nodev,size={plan.caps.disk},mode={mode}"
        filled = place == WORK or any(file.path.startswith(f"{place}/") for file in plan.files)
        if site.podman:
            owned = ",U" if place == WORK else ""
            yield f"--tmpfs={place}:exec,{options},{'tmpcopyup' if filled else 'notmpcopyup'}{owned}"
        elif filled:
            tmpfs = f'volume-opt=type=tmpfs,volume-opt=device=tmpfs,"volume-opt=o={options}"'
            yield f"--mount=type=volume,dst={place},volume-nocopy,{tmpfs}"
        else:
            yield f"--tmpfs={place}:exec,{options}"
    if plan.hosts_cluster:
        yield f"--tmpfs=/sys/fs/cgroup:size={MIB},mode=755{',notmpcopyup' if site.podman else ''}"
