"""Real servers, started by the tests on loopback."""

import os
import random
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis


def wait_until(condition, seconds=60, what=None, every=0.05):
    """The first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s for {what or condition}"
        time.sleep(every)
    return value


def free_port():
    """Below the range of outgoing connections, one of which could else take it while its server restarts."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_768)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


class Postgres:
    PASSWORD = "not-for-the-logs"

    def __init__(self, *, fsync=False):
        """Only a crash of the machine needs `fsync`, and a benchmark."""
        self._fsync = fsync
        installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"))
        self.pg_ctl = installed[-1] if installed else shutil.which("pg_ctl")
        assert self.pg_ctl, "PostgreSQL's server is not installed; `make test` installs it"
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="crossver-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        (self.folder / "password").write_text(self.PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self.control("initdb", "-o", "--username=crossver --pwfile=password --auth=password --no-sync --encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def url(self, name="postgres"):
        return f"postgresql://crossver:{self.PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, template=None):
        """Returns the URL of an empty database, or of a copy of the one whose URL is `template`."""
        name = f"test_{uuid.uuid4().hex}"
        self._execute(f"CREATE DATABASE {name} TEMPLATE {_name_in(template) if template else 'template1'}")
        return self.url(name)

    @contextmanager
    def database(self, template=None):
        """Drops it afterwards. Each takes 8 MB, and every image build waits until all of that is written to disk."""
        url = self.new_database(template)
        yield url
        self._execute(f"DROP DATABASE {_name_in(url)} WITH (FORCE)")

    def _execute(self, statement):
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(statement)

    def start(self):
        self.control("start", "--log=log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync={self._fsync}")

    def stop(self):
        """As a crash would: the next start recovers from the write-ahead log."""
        self.control("stop", "--mode=immediate")

    def control(self, *arguments):
        command = [self.pg_ctl, *arguments, "--pgdata=data", "--silent"]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)


def _name_in(url):
    return url.rpartition("/")[2]


class Redis:
    PASSWORD = "nor-is-this-one"

    def __init__(self, *options):
        assert shutil.which("redis-server"), "Redis is not installed; `make test` installs it"
        self.port = free_port()
        self._options = options

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def url(self, number=0):
        return f"redis://:{self.PASSWORD}@127.0.0.1:{self.port}/{number}"

    def client(self, number=0):
        return redis.Redis.from_url(self.url(number))

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", self.PASSWORD, "--save", ""]
        self._process = subprocess.Popen(["redis-server", *options, *self._options], cwd="/", stdout=subprocess.DEVNULL)
        wait_until(self._answers, what="Redis")

    def stop(self):
        """As a crash would, and it has saved nothing."""
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, f"Redis cannot start on port {self.port}"
        try:
            with self.client() as client:
                return client.ping()
        except redis.ConnectionError:
            return False


class TlsRedis(Redis):
    """Its certificate is for `localhost`, and is signed by an authority of its own."""

    def __init__(self, folder):
        self.tls_port, self.authority = free_port(), folder / "authority.pem"
        request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
        for options in (
            "-subj /CN=authority -keyout authority.key -out authority.pem -addext keyUsage=keyCertSign",
            "-subj /CN=redis -keyout redis.key -out redis.pem -CA authority.pem -CAkey authority.key "
            "-addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE",
        ):
            subprocess.run(f"{request} {options}".split(), cwd=folder, check=True, capture_output=True)
        files = ("--tls-cert-file", folder / "redis.pem", "--tls-key-file", folder / "redis.key")
        super().__init__("--tls-port", str(self.tls_port), "--tls-auth-clients", "no", *files)

    def tls_url(self, query="", host="localhost"):
        return f"rediss://:{self.PASSWORD}@{host}:{self.tls_port}/0?{query}".removesuffix("?")
