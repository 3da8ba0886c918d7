"""Docker's own engine, with a socket, a data folder and namespaces of its own. It is never the machine's."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.servers import wait_until

PROJECT = Path(__file__).resolve().parents[2]
PROGRAMS = PROJECT / ".venv/docker/bin"
FIRST_ID = 1_700_000_000
"""userns-remap gives every container the 65,536 ids from this one."""


class DockerEngine:
    def __init__(self, *, online=False):
        """If it is `online`, its containers reach what this machine does, except for its loopback."""
        assert os.geteuid() == 0, "Docker's engine needs root; run this test with sudo"
        assert PROGRAMS.exists(), "Docker's programs are not unpacked; `make test` unpacks them"
        self._online = online
        # Short, for the socket, and not below a private folder, which a container with other ids could not pass.
        self.folder = Path(tempfile.mkdtemp(prefix="crossver-docker-"))
        self.folder.chmod(0o755)
        self.address = f"unix://{self.folder}/socket"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("DOCKER_", "COMPOSE_"))}
        self.env |= {"DOCKER_HOST": self.address, "DOCKER_CONFIG": str(self.folder / "client")}
        # A client without the buildx plugin can use only the classic builder.
        self.env["DOCKER_BUILDKIT"] = "0"

    def __enter__(self):
        with ExitStack() as unless_it_starts:
            unless_it_starts.push(self)
            self.start()
            unless_it_starts.pop_all()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
        for top in (*Path("/sys/fs/cgroup").glob(f"*/{self.folder.name}"), Path("/sys/fs/cgroup", self.folder.name)):
            for cgroup, _, _ in os.walk(top, topdown=False):
                with suppress(OSError):
                    os.rmdir(cgroup)

    def __call__(self, *words, program="docker", **options):
        """Calls the client, and returns what it printed."""
        done = subprocess.run([program, *words], env=self.env, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        return done.stdout.strip()

    def start(self):
        self._running = ExitStack()
        log = self._running.enter_context((self.folder / "log").open("a"))
        apart = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        command = [*apart, Path(__file__).with_suffix(".sh"), self.folder, str(FIRST_ID), self.folder.name]
        env = {"PATH": f"{PROGRAMS}:/usr/sbin:/usr/bin:/sbin:/bin"}
        engine = self._running.enter_context(
            subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        )
        assert engine.stdout.readline(), self.log()
        self.network = f"/proc/{engine.pid}/ns/net"
        if self._online:
            # It ends when its standard input does.
            slirp = ["slirp4netns", "--configure", "--mtu=65520", "--disable-host-loopback", "--exit-fd=0"]
            self._running.enter_context(
                subprocess.Popen([*slirp, str(engine.pid), "tap0"], stdin=subprocess.PIPE, stdout=log, stderr=log)
            )
        try:
            wait_until(lambda: subprocess.run(["docker", "info"], env=self.env, capture_output=True).returncode == 0)
        except AssertionError:
            raise AssertionError(f"Docker's engine does not start:\n{self.log()}") from None

    def stop(self):
        """Stops it as a machine's shutdown would."""
        self._running.close()

    def log(self):
        return (self.folder / "log").read_text()[-3000:]
