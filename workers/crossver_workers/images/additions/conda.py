"""Creates a conda-forge environment on this machine, to be copied to a prefix in an image.

py-rattler runs in its own process, so that stopping the build can end it at once.
"""

import asyncio
import json
import os
import shutil
import sys
import threading
from pathlib import Path

from crossver.domain.errors import BuildError
from crossver_workers.images.backends.builder import OnLine, StepError
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building import programs
from crossver_workers.images.inspection.inventory import Inventory

_PLATFORMS = {"amd64": "linux-64", "arm64": "linux-aarch64", "ppc64el": "linux-ppc64le"}
_KERNEL = "5.10"
"""The kernel version is fixed so that every machine solves for the same packages."""
_HOST_SPECIFIC_KEYS = ("extracted_package_dir", "package_tarball_full_path", "link", "url", "channel")


def make_environment(folder: Path, prefix: str, image: Inventory, context: BuildContext, on_line: OnLine) -> None:
    if not image.glibc:
        raise BuildError("conda-forge's packages need glibc, which the image lacks; start from another image")
    if image.architecture not in _PLATFORMS:
        raise BuildError(f"conda-forge has no packages for {image.architecture}")
    downloads = context.folder / "downloads"
    arguments = [
        str(folder),
        str(downloads),
        prefix,
        _PLATFORMS[image.architecture],
        image.glibc,
        *context.source.conda,
    ]
    if code := programs.run(
        [sys.executable, "-P", "-m", __name__, *arguments], on_line, context.stop, lock=context.lock
    ):
        raise StepError(code)
    shutil.rmtree(downloads)
    for path in folder.glob("conda-meta/*.json"):
        record = json.loads(path.read_bytes())
        path.write_text(json.dumps({key: record[key] for key in record if key not in _HOST_SPECIFIC_KEYS}), "utf-8")


async def _install(folder: str, downloads: str, prefix: str, platform: str, glibc: str, *specs: str) -> None:
    import rattler

    system = {"__unix": "0", "__linux": _KERNEL, "__glibc": glibc}
    records = await rattler.solve(
        ["conda-forge"],
        [spec for spec in specs if not spec.endswith("?")],
        constraints=[spec.removesuffix("?") for spec in specs if spec.endswith("?")],
        gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
        platforms=[rattler.Subdir(platform), rattler.Subdir("noarch")],
        virtual_packages=[
            rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0"))
            for name, version in system.items()
        ],
    )
    print("Solved:", *(record.file_name for record in records), flush=True)
    await rattler.install(
        records,
        folder,
        cache_dir=Path(downloads, "packages"),
        platform=rattler.Subdir(platform),
        alternative_target_prefix=prefix,
        execute_link_scripts=False,
        show_progress=False,
    )


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _main() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        asyncio.run(_install(*sys.argv[1:]))
    # py-rattler's errors have no common base.
    except Exception as error:
        print(error, flush=True)
        os._exit(1)
    # Its threads may crash an interpreter that is shutting down.
    os._exit(0)


if __name__ == "__main__":
    _main()
