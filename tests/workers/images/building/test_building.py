"""Real builds, of one small source."""

import base64
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

import crossver
import crossver_workers
from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.id_mapping import id_range
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.cache import staging
from crossver_workers.images.cache.image_cache import ImageCache
from tests.workers.images.building.builder import SMALL

pytestmark = pytest.mark.real

HERE = Path(__file__).parent
PASSWORD = "tr0ub4dor-and-3"


def ignore(phrase):
    pass


def start_builder(cache, **env):
    argv = [sys.executable, HERE / "builder.py", cache.path]
    return subprocess.Popen(argv, env=os.environ | env, stdout=subprocess.PIPE, text=True, umask=0o077)


def read_until(process, start):
    assert any(line.startswith(start) for line in process.stdout), f"the builder never said {start}"


def descendants(pid):
    children = [int(n) for file in Path(f"/proc/{pid}/task").glob("*/children") for n in file.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def remains(cache):
    return list(cache.path.glob("*/*/staging"))


def empty(cache):
    """An ordinary user's pytest could not delete what the range owns."""
    for generation in cache.path.glob("*/*/[0-9]*"):
        recipe_folder = generation.parent
        with (
            staging.locked(recipe_folder, ignore, threading.Event()) as lock,
            staging.staged(recipe_folder, FolderStorage(), lock) as aside,
        ):
            generation.rename(aside)


@pytest.fixture
def cache(tmp_path, sandbox):
    return ImageCache(tmp_path / "a cache", probe_in(sandbox), FolderStorage())


@pytest.fixture(scope="module")
def story(tmp_path_factory, sandbox):
    """One builder is killed while it installs. Then two start together, where apt's settings hold a password."""
    folder = tmp_path_factory.mktemp("home")
    cache = ImageCache(folder / "a cache", probe_in(sandbox), FolderStorage())
    (folder / "apt.conf").write_text(f'Acquire::http::Proxy::unused.invalid "http://me:{PASSWORD}@127.0.0.1:9";\n')

    with start_builder(cache) as killed:
        read_until(killed, "unpacking")
        processes = descendants_of_running(killed.pid)
        killed.kill()
    wait_until(lambda: not any(map(is_running, processes)))
    after_kill = SimpleNamespace(
        processes=processes, found=cache.find(SMALL), remains=remains(cache), mounts=Path("/proc/mounts").read_text()
    )

    with start_builder(cache, APT_CONFIG=str(folder / "apt.conf")) as first:
        read_until(first, "starting")
        with start_builder(cache) as second:
            said = [process.communicate()[0].splitlines() for process in (first, second)]
    assert (first.returncode, second.returncode) == (0, 0)
    yield SimpleNamespace(cache=cache, after_kill=after_kill, said=said, built=cache.find(SMALL))
    empty(cache)


def descendants_of_running(pid):
    """dpkg's children come and go while they are listed."""
    while True:
        try:
            return descendants(pid)
        except (FileNotFoundError, ProcessLookupError):
            continue


@pytest.fixture
def proxy(tmp_path, monkeypatch):
    """The only proxy in apt's settings. It refuses each request, once `answer` is set."""
    seen = SimpleNamespace(asked=threading.Event(), answer=threading.Event(), credentials=set())

    class Refuser(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.credentials.add(base64.b64decode(self.headers["Proxy-Authorization"].split()[1]).decode())
            seen.asked.set()
            seen.answer.wait()
            self.send_error(403, "Not today")

    with ThreadingHTTPServer(("127.0.0.1", 0), Refuser) as server:
        (tmp_path / "none").mkdir()
        (tmp_path / "apt.conf").write_text(
            f'Dir::Etc::Parts "{tmp_path}/none"; Dir::Etc::Main "{tmp_path}/none/apt.conf";\n'
            f'Acquire::http::Proxy "http://me:{PASSWORD}@127.0.0.1:{server.server_port}";\n'
        )
        monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
        monkeypatch.delenv("no_proxy", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield seen
        seen.answer.set()
        server.shutdown()


def test_kill_9_ends_the_build_and_leaves_no_mount_or_image(story):
    assert len(story.after_kill.processes) > 3
    assert story.after_kill.found is None
    assert str(story.cache.path.parent) not in story.after_kill.mounts


def test_the_next_build_clears_the_remains(story):
    assert story.after_kill.remains
    assert remains(story.cache) == []


def test_two_processes_build_one_image_once(story):
    first, second = story.said
    assert second == ["waiting for another build", first[-1]]
    assert re.fullmatch(rf"{id_range().uid} gnu@9\.\d+ busybox@1\.\d+\.\d+", first[-1])


def test_progress_counts_the_packages(story):
    assert "downloading packages" in story.said[0]
    assert any(re.fullmatch(r"installing (\d\d+) of \1", phrase) for phrase in story.said[0])


def test_nothing_of_the_host_stays_in_the_cache(story):
    search = ["grep", "-rlsF", "-e", PASSWORD, "-e", "unused.invalid", story.cache.path]
    assert subprocess.run(search, capture_output=True).stdout == b""
    for target in story.built.image.targets:
        etc = story.built.root_of(target) / "etc"
        assert (etc / "resolv.conf").read_text() == ""
        assert (etc / "hostname").read_text() == "sandbox\n"
        assert not any("Acquire" in file.read_text() for file in etc.glob("apt/apt.conf.d/*"))


def test_other_users_cannot_reach_an_image(story):
    assert [folder.stat().st_mode & 0o777 for folder in story.cache.path.iterdir()] == [0o700]


def test_a_rebuild_stands_beside_the_generation_in_use(story, sandbox):
    old, meanwhile = story.built, set()

    now = datetime.now(UTC)
    new = story.cache.ensure(SMALL, lambda _: meanwhile.add(story.cache.find(SMALL).path), threading.Event(), now)

    assert meanwhile == {old.path}
    assert story.cache.find(SMALL) == new
    assert new.path != old.path
    assert new.image == old.image
    assert "GNU coreutils" in probe_in(sandbox)(old.root_of(old.image.target("gnu")), ("ls", "--version"))


def test_a_failure_tells_the_cause_and_the_log_but_not_the_password(cache, proxy):
    proxy.answer.set()
    with pytest.raises(BuildError, match=r"(?s)cannot build small.*403 +Not today") as failure:
        cache.ensure(SMALL, ignore, threading.Event())

    assert proxy.credentials == {f"me:{PASSWORD}"}
    log = Path(str(failure.value).rpartition("The whole log is in ")[2]).read_text()
    assert "Not today" in log
    assert PASSWORD not in log + str(failure.value)
    assert (cache.find(SMALL), remains(cache)) == (None, [])


def test_an_image_whose_target_is_missing_is_not_published(cache):
    source = replace(SMALL, packages=(), series={"slurm": "24.11"})
    with pytest.raises(BuildError, match="`slurmctld -V` printed no version of slurm"):
        cache.ensure(source, ignore, threading.Event())
    assert (cache.find(source), remains(cache)) == (None, [])


def test_a_stop_ends_the_builds_of_all_threads_and_those_that_wait(cache, proxy):
    stop, said, before = threading.Event(), [], set(descendants_of_running(os.getpid()))
    with ThreadPoolExecutor(3) as pool:
        try:
            builds = [pool.submit(cache.ensure, s, said.append, stop) for s in (SMALL, SMALL, replace(SMALL, name="b"))]
            wait_until(lambda: said.count("reading package lists") == 2 and "waiting for another build" in said)
            wait_until(proxy.asked.is_set)
        finally:
            stop.set()
    assert [type(build.exception()) for build in builds] == [StoppedError] * 3
    assert set(descendants_of_running(os.getpid())) <= before
    assert remains(cache) == []


def test_ctrl_c_ends_the_build(cache, proxy):
    with start_builder(cache) as builder:
        wait_until(proxy.asked.is_set)
        processes = descendants_of_running(builder.pid)
        builder.send_signal(signal.SIGINT)
    assert not any(map(is_running, processes))
    assert remains(cache) == []


def test_a_killed_build_is_cleared_by_that_of_another_source(cache, proxy):
    with start_builder(cache) as builder:
        wait_until(proxy.asked.is_set)
        processes = descendants_of_running(builder.pid)
        builder.kill()
    wait_until(lambda: not any(map(is_running, processes)))
    assert remains(cache)

    proxy.answer.set()
    with pytest.raises(BuildError):
        cache.ensure(replace(SMALL, name="another"), ignore, threading.Event())
    assert remains(cache) == []


def test_an_ordinary_user_builds_under_a_private_home(story):
    with tempfile.TemporaryDirectory() as name:
        folder, home = Path(name), Path(name, "home")
        folder.chmod(0o711)
        home.mkdir(mode=0o700)
        # A copy and the system's Python, since that user may not be able to reach the checkout or its interpreter.
        for package in (crossver, crossver_workers):
            shutil.copytree(package.__path__[0], home / package.__name__)
        argv = ["/usr/bin/python3", shutil.copy(HERE / "builder.py", home), home / "cache"]
        first = id_range().uid
        if os.geteuid() == 0:
            first = 3_000_000
            argv = ["unshare", "--mount", "sh", HERE / "as_user.sh", folder, "54321", str(first), *argv]
        else:
            argv[0] = sys.executable

        done = subprocess.run(argv, env={"PATH": "/usr/bin:/bin"}, cwd="/", capture_output=True, text=True)

        if os.geteuid() != 0:
            empty(ImageCache(home / "cache", ignore, FolderStorage()))
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[-1].split() == [str(first), *map(str, story.built.image.targets)]
