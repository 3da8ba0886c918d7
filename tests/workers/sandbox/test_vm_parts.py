"""The parts of the `vm` sandbox that need no virtual machine."""

import io
import tarfile
import threading

import pytest

from crossver.domain.errors import SandboxError, StoppedError
from crossver_workers import erofs
from crossver_workers.sandbox.vm import guest, memory, packages
from tests.workers.images.archives import file, folder, hardlink, symlink, tar_of


class StopsOnceItWaits(threading.Event):
    def wait(self, timeout=None):
        return True


def test_a_disk_gives_back_the_tar_that_it_was_made_from():
    many = [file(f"./many/{'n' * 200}{number}", str(number)) for number in range(100)]
    entries = [
        folder("./many", 0o750, uid=3),
        *many,
        file("./a", "x" * 5000),
        hardlink("./b", "./a"),
        symlink("./c", "a"),
    ]
    disk, packed = io.BytesIO(), io.BytesIO()
    writer = erofs.Writer(disk)
    writer.add_tar(io.BytesIO(tar_of(entries)))
    writer.finish()
    erofs.write_tar(disk, packed)

    def facts(tar):
        with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
            return {
                each.name: (
                    each.type,
                    each.mode,
                    each.uid,
                    each.linkname,
                    each.isfile() and archive.extractfile(each).read(),
                )
                for each in archive
                if each.name != "." and not each.islnk()
            }, [(each.name, each.linkname) for each in archive if each.islnk()]

    assert facts(packed.getvalue()) == facts(tar_of(entries))


def test_a_machine_waits_for_memory_unless_it_is_the_only_one(tmp_path):
    too_much, impatient = 2 * memory.available(), StopsOnceItWaits()
    with memory.reserved(tmp_path, too_much, impatient), pytest.raises(StoppedError):
        memory.reserved(tmp_path, 1, impatient).__enter__()
    [folder] = tmp_path.iterdir()
    (folder / f"{too_much}-of-a-dead-process").touch()
    with memory.reserved(tmp_path, 1, impatient), memory.reserved(tmp_path, 1, impatient):
        assert len(list(folder.glob("*-*"))) == 2


@pytest.mark.parametrize(("name", "cause"), [("notes", "holds no .deb file"), ("a.deb", "is not a Debian package")])
def test_bad_packages_are_named_and_leave_no_guest(tmp_path, monkeypatch, name, cause):
    (tmp_path / name).write_text("text")
    monkeypatch.setenv(packages.GIVEN, str(tmp_path))
    with pytest.raises(SandboxError, match=cause):
        guest.set_up(tmp_path / "vm", threading.Event())
    assert not guest.guest_in(tmp_path / "vm").folder.exists()
