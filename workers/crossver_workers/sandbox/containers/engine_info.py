"""Asks a container client which engine is behind it, and what that engine can do."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.errors import SandboxError
from crossver_workers.container_engines import Engine
from crossver_workers.id_mapping import FOR_ROOT, IdRange, id_range


@dataclass(frozen=True, slots=True)
class EngineInfo:
    title: str
    """The title names the client and the engine, with their versions."""
    podman: bool
    """This can be true for the docker client too, which can use podman's socket."""
    direct: bool
    """Whether the client starts containers itself, and so can give them its own pipes and files."""
    ids: IdRange | None
    """The host ids that each container's ids map to. It is None for the docker client, which cannot choose them."""
    remaps: bool
    """Whether the engine seems to give containers a user namespace without being asked."""
    in_a_vm: bool
    """Whether the engine runs in a virtual machine, where its root is not this host's root."""
    caps_memory: bool
    caps_processes: bool


def engine_info_of(engine: Engine) -> EngineInfo:
    try:
        return _of_podman(engine) if engine.name == "podman" else _of_docker(engine)
    except (ValueError, KeyError, TypeError) as error:
        raise SandboxError(
            f"`{engine.name} info` gave an answer that crossver cannot read ({error!r}); "
            "it needs podman 4 or Docker 20.10, or later"
        ) from None


def _of_podman(engine: Engine) -> EngineInfo:
    info = json.loads(engine.ask("info", "--format", "json"))
    host = info["host"]
    rootless, direct = host["security"]["rootless"], not host["serviceIsRemote"]
    controllers = host.get("cgroupControllers") or ()
    # A rootless engine counts ids within the user's own grant, where 0 is the user.
    ids = IdRange(1, 1) if rootless else id_range() if direct and os.geteuid() == 0 else IdRange(FOR_ROOT, FOR_ROOT)
    return EngineInfo(
        f"podman {info['version']['Version']}",
        podman=True,
        direct=direct,
        ids=ids,
        remaps=rootless,
        in_a_vm=sys.platform != "linux",
        caps_memory="memory" in controllers,
        caps_processes="pids" in controllers,
    )


def _of_docker(engine: Engine) -> EngineInfo:
    versions = json.loads(engine.ask("version", "--format", "{{json .}}"))
    info = json.loads(engine.ask("info", "--format", "{{json .}}"))
    podman = any("Podman" in part["Name"] for part in versions["Server"].get("Components") or ())
    remapped = {option.partition(",")[0] for option in info["SecurityOptions"] or ()} & {"name=rootless", "name=userns"}
    # podman 4 does not say that it is rootless, nor that it then ignores caps under cgroup v1.
    store = Path(info["DockerRootDir"])
    rootless = podman and os.access(store, os.F_OK) and store.stat().st_uid != 0
    has_cgroups = not (rootless and info.get("CgroupVersion") == "1")
    return EngineInfo(
        f"docker {versions['Client']['Version']} on {'podman' if podman else 'Docker'} {info['ServerVersion']}",
        podman=podman,
        direct=False,
        ids=None,
        remaps=bool(remapped) or rootless,
        in_a_vm=sys.platform != "linux" or info["OperatingSystem"] == "Docker Desktop",
        caps_memory=has_cgroups and info["MemoryLimit"],
        caps_processes=has_cgroups and info["PidsLimit"],
    )
