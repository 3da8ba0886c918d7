"""Under emulation, cells with the same cluster go on from one boot of it."""

import os
import secrets
import threading
from contextlib import closing
from pathlib import Path

import pytest

from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.settings import read_settings
from crossver_workers.runner import LocalRunner
from crossver_workers.sandbox.vm import checkpoints, guest
from crossver_workers.subjects.slurm.sandbox_spec import build_spec, sharing_its_boot
from tests.support import samples

TRIXIE = DEFAULT_SOURCES[2]


def reproducer(body, *header):
    lines = "".join(f"# {line}\n" for line in ('subject = "slurm"', *header))
    return samples.reproducer(f"#!/bin/bash\n# /// crossver\n{lines}# ///\n{body}\n")


def spec_of(body="srun true", *header, params=None):
    return sharing_its_boot(build_spec(Path("root"), reproducer(body, *header).script, params or {}, 60, {}))


def test_a_checkpoint_fits_any_script_but_only_its_own_cluster_image_and_hour(tmp_path, monkeypatch):
    def path(spec, disk="disk", now=3600):
        monkeypatch.setattr(checkpoints.time, "time", lambda: now)
        return checkpoints.checkpoint_of(tmp_path / "snapshots/one", [tmp_path / disk], spec).path

    (tmp_path / "disk").touch()
    (tmp_path / "other").touch()
    usual = path(spec_of())
    assert path(spec_of("#SBATCH -n1\nhostname", params={"A": "b"}), now=7199) == usual
    others = [
        path(spec_of(), now=7200),
        path(spec_of(), disk="other"),
        *(path(spec_of("srun true", line)) for line in ('user = "root"', 'slurm.conf = { KillWait = "1" }')),
    ]
    assert len({usual, *others}) == 5


def test_gc_removes_the_checkpoints_that_have_expired(tmp_path):
    (folder := guest.guest_in(tmp_path / "vm").folder / "checkpoints").mkdir(parents=True)
    (folder / "new").touch()
    (folder / "old").touch()
    os.utime(folder / "old", (0, 0))
    for dry_run, left in ((True, {"new", "old"}), (False, {"new"})):
        assert [each.path for each in checkpoints.collect(tmp_path, dry_run=dry_run)] == [str(folder / "old")]
        assert {each.name for each in folder.iterdir()} == left


def test_a_cell_with_a_setup_boots_its_own_cluster():
    assert spec_of().late_files
    assert not spec_of("srun true", 'setup = "true"').late_files


@pytest.mark.real
def test_a_second_cell_goes_on_from_the_boot_of_the_first_and_has_nothing_else_of_it(monkeypatch):
    monkeypatch.setenv("CROSSVER_VM_ACCELERATOR", "tcg")
    monkeypatch.setattr(checkpoints, "_SECONDS", 10**9)
    header = "vm = true", f'slurm.conf_lines = ["# {secrets.token_hex()}"]'
    report = "head -1 /var/log/slurm/slurmctld.log; echo $SRANDOM $SRANDOM; echo $WHO $SLURM_JOB_ID *"
    with closing(LocalRunner(read_settings().cache)) as runner:
        stop = threading.Event()
        [target] = (each for each in runner.ensure(TRIXIE, print, stop).targets if each.implementation == "slurm")

        def measure(body, who):
            seen, _ = runner.measure(TRIXIE, target, reproducer(body, *header), {"WHO": who}, stop, may_share_boot=True)
            assert (seen.exit_code, seen.stderr, seen.cluster.settled) == (0, b"", True)
            return seen.stdout.decode().splitlines(), seen.cluster.nodes[0].state

        first, state = measure(f"{report}; sbatch -H --wrap=true; touch left", "first")
        second, _ = measure(f"#SBATCH -n1\n{report}", "second")
        third, _ = measure(f"#SBATCH -n1\n{report}", "third")
    assert state == "idle"
    assert first[0] == second[0] == third[0]
    assert len({first[1], second[1], third[1]}) == 3
    assert [first[2], second[2], third[2]] == ["first *", "second 730001 *", "third 730001 *"]
