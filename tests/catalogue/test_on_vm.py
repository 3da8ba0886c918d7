"""With CROSSVER_RUNTIME=vm, entries of the catalogue do what they do in a container."""

import pytest

from tests.support.commands import Crossver


@pytest.mark.real
def test_a_virtual_machine_gives_the_behaviours_that_bubblewrap_gives(tmp_path):
    def measured(runtime):
        crossver = Crossver(tmp_path, CROSSVER_RUNTIME=runtime, CROSSVER_HOME=str(tmp_path / runtime))
        crossver("run", "epilog-fails", "ls-garbage", "cp-no-clobber", "--on", "slurm@22.05,gnu@9.1")
        sandboxes = crossver("show", "epilog-fails", "--raw").stdout
        assert ("QEMU" in sandboxes) == (runtime == "vm")
        cells = [
            cell
            for name in ("epilog-fails", "ls-garbage", "cp-no-clobber")
            for cell in crossver.json("show", name)["cells"]
        ]
        return {cell["key"]: (cell["behaviour"], cell["verdict"], cell["drained"]) for cell in cells}

    in_a_vm = measured("vm")
    assert in_a_vm == measured("bwrap")
    assert [(verdict, drained) for _, verdict, drained in in_a_vm.values() if drained] == [("pass", True)]
