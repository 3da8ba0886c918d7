"""Asks conda-forge and PyPI which versions of a package they have."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

from crossver.domain.errors import RegistryError
from crossver.domain.targets.releases import Package, Registry
from crossver.domain.text.quoting import shortened

_CONDA_MACHINES = {"x86_64": "64", "arm64": "aarch64"}
_SECONDS = 120
# The image's Python decides what can be installed, not this one.
_PIP_OPTIONS = ("--ignore-requires-python", "--retries=1", "--timeout=20", "--no-input", "--disable-pip-version-check")


def labels_of(package: Package) -> list[str]:
    return _of_conda(package.name) if package.registry is Registry.CONDA else _of_pypi(package.name)


def _of_conda(name: str) -> list[str]:
    step = "check the network, and https_proxy"
    done = _run([sys.executable, "-P", "-m", __name__, name], step)
    if done.returncode:
        raise RegistryError(f"{shortened(' '.join(done.stderr.split()), 300)}; {step}")
    return done.stdout.split()


def _of_pypi(name: str) -> list[str]:
    step = 'check the network, and "pip config list"'
    done = _run([*_pip(), "index", "versions", *_PIP_OPTIONS, "--", name], step)
    if listed := re.search(r"^Available versions: (.*)", done.stdout, re.MULTILINE):
        return listed[1].split(", ")
    # pip prints the same final error for an unreachable index as for an unknown name.
    last = done.stderr.strip().rpartition("\n")[2].removeprefix("ERROR: ")
    cause = "its index cannot be reached" if "Retrying" in done.stderr else f"pip says: {shortened(last, 300)}"
    raise RegistryError(f"{cause}; {step}")


def _run(argv: list[str], step: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise RegistryError(f"it did not answer in {_SECONDS} s; {step}") from None


def _pip() -> list[str]:
    """Finds pip, which is used because only it knows this machine's indexes, proxies and certificates."""
    if find_spec("pip"):
        return [sys.executable, "-P", "-m", "pip"]
    if found := shutil.which("pip3") or shutil.which("pip"):
        return [found]
    raise RegistryError("pip is not on PATH; install it")


async def _print_conda_versions(name: str) -> None:
    from rattler import Gateway, Subdir

    # An image always runs Linux, whatever the host runs.
    machine = os.uname().machine
    platforms = [Subdir(f"linux-{_CONDA_MACHINES.get(machine, machine)}"), Subdir("noarch")]
    found = await Gateway().query(["conda-forge"], platforms, [name], recursive=False)
    print(*{str(record.version) for records in found for record in records}, flush=True)


def _main() -> None:
    """Runs py-rattler in its own process, because its threads may crash an interpreter that is shutting down."""
    try:
        asyncio.run(_print_conda_versions(sys.argv[1]))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)


if __name__ == "__main__":
    _main()
