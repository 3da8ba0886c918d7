import configparser
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNITS = sorted((Path(__file__).parents[2] / "examples/systemd").glob("*.service"))


@pytest.mark.real
def test_systemd_finds_no_fault_in_the_units(tmp_path):
    assert shutil.which("systemd-analyze"), "systemd is not installed; `make test` installs it"
    assert len(UNITS) == 3
    for unit in UNITS:
        (tmp_path / unit.name).write_text(
            unit.read_text().replace("/opt/crossver/bin", str(Path(sys.executable).parent))
        )
    done = subprocess.run(["systemd-analyze", "verify", *tmp_path.iterdir()], capture_output=True, text=True)
    # An unknown key or value is only a warning. Other lines may be about this machine's own units.
    assert (done.returncode, [line for line in done.stderr.splitlines() if "crossver" in line]) == (0, [])


def test_the_worker_restricts_only_files_because_sandboxes_need_the_rest():
    unit = configparser.ConfigParser(strict=False)
    unit.optionxform = str
    unit.read(UNITS[-1])
    restricting = ("Protect", "Private", "Restrict", "NoNew", "Capability", "SystemCall", "Limit", "Lock", "Dynamic")
    assert unit["Service"]["ExecStart"].endswith("crossver worker")
    assert {key for key in unit["Service"] if key.startswith(restricting)} == {
        "ProtectSystem",
        "ProtectHome",
        "PrivateTmp",
    }
