"""A suite on a host that has only QEMU. Installing a whole one under emulation takes too long for a test."""

import io
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers import erofs
from crossver_workers.images.backends.disk.storage import DiskStorage
from crossver_workers.images.cache.image_cache import ImageCache
from tests.support.commands import Crossver
from tests.support.images import CACHE
from tests.workers.images.archives import file, folder, hardlink, tar_of

HOST_FROM_THE_GUEST = "10.0.2.2"


@pytest.mark.real
@pytest.mark.long
def test_mmdebstrap_runs_in_a_virtual_machine_and_refuses_an_unsigned_mirror(tmp_path):
    (tmp_path / "qemu-system-x86_64").symlink_to(shutil.which("qemu-system-x86_64"))
    (CACHE / "vm").mkdir(parents=True, exist_ok=True)
    (tmp_path / "vm").symlink_to(CACHE / "vm")
    (release := tmp_path / "mirror/dists/trixie/Release").parent.mkdir(parents=True)
    release.write_text("Codename: trixie\n")
    # The test's own mirror is reached without this machine's proxy, if it has one.
    (tmp_path / "apt.conf").write_text(f'Acquire::http::Proxy::{HOST_FROM_THE_GUEST} "DIRECT";\n')
    crossver = Crossver(tmp_path, PATH=str(tmp_path), CROSSVER_CACHE=str(tmp_path), APT_CONFIG=f"{tmp_path}/apt.conf")

    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            mirror = f"http://{HOST_FROM_THE_GUEST}:{server.server_port}"
            said = crossver("targets", "add", "own", "--suite", "trixie", "--mirror", mirror, code=3).stderr
        finally:
            server.shutdown()

    assert "own is built in a virtual machine" in said
    assert f"The repository '{mirror} trixie Release' is not signed" in said
    assert not list(tmp_path.glob("disks-*/**/*.erofs"))


def test_without_apt_or_skopeo_a_suite_is_refused_with_the_way_to_import_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    cache = ImageCache(tmp_path / "cache", None, DiskStorage(None, None))
    with pytest.raises(BuildError, match=r"a suite takes apt or skopeo.*targets export"):
        cache.ensure(Source("own", "trixie"), print, threading.Event())


def test_one_folder_of_a_disk_is_packed_as_a_root():
    entries = [
        file("tmp/rooted", b"tool"),
        folder("tmp/root"),
        file("tmp/root/a"),
        hardlink("tmp/root/b", "tmp/root/a"),
    ]
    writer = erofs.Writer(disk := io.BytesIO())
    writer.add_tar(io.BytesIO(tar_of(entries)))
    writer.finish()
    erofs.write_tar(disk, packed := io.BytesIO(), "/tmp/root")
    with tarfile.open(fileobj=io.BytesIO(packed.getvalue())) as archive:
        assert [(each.name, each.linkname) for each in archive] == [(".", ""), ("./a", ""), ("./b", "./a")]
