import subprocess
import sys
import sysconfig
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support.commands import Crossver

PROJECT = Path(__file__).resolve().parents[2]


@pytest.mark.real
def test_the_wheel_holds_all_that_the_demo_needs(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    python = tmp_path / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", PROJECT], check=True)
    # This lends the dependencies, but not the checkout: Python reads no .pth file in a folder that one adds.
    [packages] = (tmp_path / "venv/lib").glob("*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    crossver = Crossver(tmp_path, python.with_name("crossver"))
    printed = crossver("demo", "--no-serve").stdout
    assert "slurm 20.11.4, 22.05.8, 24.11.5" in printed
    assert "error: 'ESPANK_JOB_FAILURE' undeclared" in printed
    with crossver.serving() as address:
        assert b"DRAINS" in urlopen(address).read()
        assert b".drains" in urlopen(f"{address}static/grids.css").read()
