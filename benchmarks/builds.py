"""Builds Debian's sources of Slurm and GNU coreutils, and compares the catalogue on them with Debian's own builds."""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.speed.contenders import scratch, timed
from tests.support.commands import Crossver

_SUITE = "trixie"
_PACKAGES = {"slurm": ("slurm-wlm", "src/slurmctld/controller.c"), "gnu": ("coreutils", "src/ls.c")}
"""Each implementation has its source package, and a file for the patch of one line."""


def build(crossver: Crossver, name: str, *options: object) -> float:
    command = [crossver.program, "targets", "add", name, *options, "--no-backfill"]
    return timed(command, crossver.folder, crossver.env).seconds


def compare(crossver: Crossver, implementation: str) -> int:
    """Prints each row on which the builds differ, and returns the number of cells that fail or are not measured."""
    on = f"{implementation}+built, {implementation}+{_SUITE}"
    command = [crossver.program, "run", "catalogue", "--skip-tag", "vm", "--on", on, "--format", "json"]
    done = subprocess.run(command, env=crossver.env, stdout=subprocess.PIPE, check=False)
    rows = defaultdict(list)
    for cell in (cells := json.loads(done.stdout)["cells"]):
        rows[cell["reproducer"], json.dumps(cell["params"])].append(cell["behaviour"])
    differing = [row for row, behaviours in rows.items() if len(set(behaviours)) > 1]
    bad = sum(bool(cell["failures"] or not cell["behaviour"]) for cell in cells)
    print(f"  {len(differing)} of {len(rows):,} rows differ from the packaged build; {bad} cells fail or erred")
    for reproducer, params in differing:
        print(f"    {reproducer} {params}")
    return bad


def measure(implementation: str, folder: Path) -> bool:
    """The cache is empty but for the base, so the first build also installs the compilers and libraries."""
    package, file = _PACKAGES[implementation]
    crossver = Crossver(folder, CROSSVER_CACHE=str(folder / "cache"))
    subprocess.run([Path(__file__).with_name("debian_source.sh"), _SUITE, package], cwd=folder, check=True)
    first_line = (folder / package / file).read_text().partition("\n")[0]
    patch = f"--- a/{file}\n+++ b/{file}\n@@ -1 +1,2 @@\n+int patched;\n {first_line}\n"
    (folder / "line.patch").write_text(patch)
    crossver("targets", "build", "bookworm")
    first = build(crossver, "built", "--tree", package)
    again = build(crossver, "patched", "--tree", package, "--patch", "line.patch", "--on-demand")
    print(f"{package}: built in {first:.0f} s, and with a patch in {again:.0f} s, or {again / first:.2f} of that")
    return not compare(crossver, implementation) and (implementation != "slurm" or (first < 480 and again <= first / 3))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=_PACKAGES, help="build only this implementation")
    only, met = parser.parse_args().only, []
    for implementation in [only] if only else _PACKAGES:
        with scratch() as folder:
            met.append(measure(implementation, folder))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
