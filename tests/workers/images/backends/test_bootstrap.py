"""Builds on a host with an old keyring, after bullseye has left Debian's mirror."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.building import host
from crossver_workers.images.cache.image_cache import ImageCache

pytestmark = pytest.mark.real

BULLSEYE = Source("old", "bullseye", series={"gnu": "8"})


class Later(BaseHTTPRequestHandler):
    """A proxy through which the mirror lacks bullseye. It serves the archive's bullseye from today's mirror."""

    def do_GET(self):
        archived = "//archive." in self.path
        if "/dists/" in self.path and archived != ("/bullseye/" in self.path):
            return self.send_error(404)
        try:
            content = urlopen(self.path.replace("//archive.", "//deb.")).read()
        except HTTPError as error:
            return self.send_error(error.code)
        self.server.archived += [self.path] * archived
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def archived(monkeypatch):
    """The addresses that the archive has served."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Later) as server:
        server.archived = []
        proxy = f'Acquire::http::Proxy "http://127.0.0.1:{server.server_port}";\n'
        monkeypatch.setattr(host, "apt_settings", lambda settings=host.apt_settings: settings() + proxy)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server.archived
        server.shutdown()


@pytest.fixture
def ensure(tmp_path, sandbox):
    cache = ImageCache(tmp_path / "cache", probe_in(sandbox), FolderStorage())
    return lambda source: cache.ensure(source, lambda _: None, threading.Event())


def only_keys(monkeypatch, suite):
    """Gives this machine a keyring with one suite's key. Ubuntu 22.04's has none later than bullseye's."""
    keyring = host.KEYRING.with_name(f"debian-archive-{suite}-automatic.gpg")
    monkeypatch.setattr("crossver_workers.images.building.suites.keyring_of", lambda source: keyring)
    # apt would trust this machine's own keys too.
    no_others = 'Dir::Etc::TrustedParts "/dev/null";\n'
    monkeypatch.setattr(host, "apt_settings", lambda settings=host.apt_settings: settings() + no_others)


def test_a_suite_that_has_left_the_mirror_comes_from_the_archive_as_do_packages_for_an_older_image(ensure, archived):
    built = ensure(BULLSEYE)
    assert list(map(str, built.image.targets)) == ["gnu@8.32"]
    assert any("/coreutils_" in address for address in archived)

    older = Source("older", base=BULLSEYE, series=BULLSEYE.series, setup="sed -i s/archive/deb/ /etc/apt/sources.list")
    assert "hello" in ensure(Source("more", packages=("hello",), base=older, series=older.series)).image.packages
    assert "/hello_" in archived[-1]


def test_an_old_keyring_leads_to_the_keys_of_later_suites(ensure, archived, monkeypatch):
    only_keys(monkeypatch, "bullseye")
    built = ensure(Source("new", "trixie", series={"gnu": "9"}))
    assert list(map(str, built.image.targets)) == ["gnu@9.7"]
    assert any("/debian-archive-keyring_" in address for address in archived)
    assert not list(built.path.glob("*.gpg"))


def test_keys_are_not_taken_from_a_suite_that_cannot_be_verified(ensure, archived, monkeypatch):
    only_keys(monkeypatch, "bullseye-security")
    with pytest.raises(BuildError, match=r"(?s)(NO_PUBKEY|Missing key).*copy their files in /usr/share/keyrings"):
        ensure(Source("new", "bookworm"))
    assert not any(address.endswith(".deb") for address in archived)
