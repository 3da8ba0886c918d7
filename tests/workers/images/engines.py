"""A podman with a store of its own, its service for the docker client, and a registry on the loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from crossver_workers.images.backends.builder import Step
from crossver_workers.images.backends.engine.builder import EngineBuilder
from crossver_workers.images.backends.engine.storage import EngineStorage
from crossver_workers.images.backends.storage import BuildContext
from tests.workers.images.archives import MANIFEST, Layout
from tests.workers.sandbox.runtimes import podman_service

PODMAN = shutil.which("podman") or "podman"


class Registry(ThreadingHTTPServer):
    """It serves the images in `tagged`, by `name:tag`, from the blobs of `layout`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Pull)
        self.address = f"127.0.0.1:{self.server_port}"
        self.layout = Layout()
        self.tagged = {}


class _Pull(BaseHTTPRequestHandler):
    def handle(self):
        # Clients try TLS first, and its greeting may hold no end of line to wait for.
        if self.connection.recv(1, socket.MSG_PEEK) == b"\x16":
            self.connection.recv(1 << 16)
            self.wfile.write(b"HTTP/1.0 400 Bad Request\r\n\r\n")
        else:
            super().handle()

    def do_GET(self):
        name, _, wanted = self.path.removeprefix("/v2/").partition("/manifests/")
        digest = self.server.tagged.get(f"{name}:{wanted}", {}).get("digest", self.path.rpartition("/")[2])
        content = b"{}" if self.path == "/v2/" else self.server.layout.blobs.get(digest)
        self.send_response(200 if content else 404)
        content = content or b'{"errors": [{"code": "MANIFEST_UNKNOWN", "message": "manifest unknown"}]}'
        self.send_header("Content-Type", MANIFEST if wanted else "application/octet-stream")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def private_engines(*, user_namespaces=False):
    """Points podman, docker and skopeo at nothing but these. Every short name leads to the registry that it yields."""
    # Short, for the sockets, and not below a private folder, which a container with other ids could not pass.
    place = Path(tempfile.mkdtemp(prefix="engine-"))
    place.chmod(0o755)
    with Registry() as registry, pytest.MonkeyPatch.context() as patch:
        threading.Thread(target=registry.serve_forever, args=(0.05,), daemon=True).start()
        (place / "storage.conf").write_text(
            f'[storage]\ndriver = "overlay"\ngraphroot = "{place}/store"\nrunroot = "{place}/run"\n'
        )
        (place / "registries.conf").write_text(
            f'unqualified-search-registries = ["{registry.address}"]\n'
            f'[[registry]]\nlocation = "{registry.address}"\ninsecure = true\n'
            f'[[registry]]\nprefix = "*.io"\nlocation = "{registry.address}"\ninsecure = true\n'
        )
        patch.setenv("CONTAINERS_STORAGE_CONF", f"{place}/storage.conf")
        patch.setenv("CONTAINERS_REGISTRIES_CONF", f"{place}/registries.conf")
        for name in ("CROSSVER_RUNTIME", "CONTAINER_HOST", "DOCKER_CONTEXT"):
            patch.delenv(name, raising=False)
        try:
            with podman_service(place, user_namespaces=user_namespaces) as address:
                patch.setenv("DOCKER_HOST", address)
                yield registry
        finally:
            subprocess.run(["podman", "rm", "--all", "--force", "--time=0"], capture_output=True, check=False)
            registry.shutdown()
            subprocess.run(["umount", "--recursive", f"{place}/store/overlay"], capture_output=True, check=False)
            shutil.rmtree(place, ignore_errors=True)


def only(patch, place: Path, *programs):
    """Of skopeo, podman and docker, leaves these on PATH. podman finds its own parts without it."""
    place.mkdir()
    for name in programs:
        assert shutil.which(name), f"{name} is not installed; `make test` installs it"
        (place / name).symlink_to(shutil.which(name))
    patch.setenv("PATH", str(place))


def podman(*words):
    done = subprocess.run([PODMAN, *map(str, words)], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def contents():
    """All images, with those that have no name, and all containers, with those of `podman build`."""
    images = podman("images", "--all", "--format", "{{.Repository}}:{{.Tag}}@{{.ID}}")
    return sorted([*images, *podman("ps", "--all", "--external", "--format", "{{.Names}}")])


class Build:
    """A job in an engine, without the recipe."""

    def __init__(self, engine, folder: Path, source=None):
        folder.mkdir()
        self.engine, self.folder, self.heard, self.stop = engine, folder, [], threading.Event()
        self.lock = os.open(folder, os.O_RDONLY)
        self.context = BuildContext(
            source, None, folder, self.lock, folder / "log", None, self.heard.append, self.stop, folder
        )
        self.builder = EngineBuilder(engine, self.context)

    def unpack(self, rootfs: bytes):
        (self.folder / "root.tar").write_bytes(rootfs)
        return self.builder.unpack(self.folder / "root.tar", self.heard.append)

    def run(self, tree, text, **options):
        self.heard.clear()
        tree.run(Step("step", text, **options), self.heard.append)
        return [line for line in self.heard if "whole tree is copied" not in line]

    def clear(self):
        EngineStorage(self.engine).clear(self.folder, self.lock)
        os.close(self.lock)
