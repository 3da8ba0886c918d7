"""Suites from a mirror or an official image, and what a step borrows of this machine."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.image_probe import probe_in
from crossver_workers.images import origins
from crossver_workers.images.additions.mounts import write_network_settings
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.building import host, suites
from crossver_workers.images.cache.image_cache import ImageCache
from crossver_workers.images.inspection.versions import answer_to


@pytest.fixture
def ensure(tmp_path, sandbox):
    cache = ImageCache(tmp_path / "cache", probe_in(sandbox), FolderStorage())
    return lambda source: cache.ensure(source, print, threading.Event())


@pytest.mark.parametrize(
    ("suite", "mirror", "vendor", "components"),
    [
        ("trixie", "", "debian", "main"),
        ("questing", "", "ubuntu", "main universe"),
        ("later", "http://mirror.invalid/ubuntu", "ubuntu", "main universe"),
    ],
)
def test_a_suite_has_its_vendors_keyring_and_components(suite, mirror, vendor, components):
    keyring, *rest = suites.arguments(Source("s", suite, ("jq",), mirror=mirror))
    assert keyring.endswith(f"/{vendor}-archive-keyring.gpg")
    assert rest == [components, mirror, suite, "jq"]


@pytest.mark.real
def test_only_the_main_suite_of_the_given_mirror_is_asked_for(ensure):
    asked = set()

    class Empty(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.add(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Empty) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            with pytest.raises(BuildError, match="does not have a Release file"):
                ensure(Source("s", "trixie", mirror=f"http://127.0.0.1:{server.server_port}/ours"))
        finally:
            server.shutdown()
    assert asked == {"/ours/dists/trixie/InRelease", "/ours/dists/trixie/Release"}


@pytest.mark.real
def test_without_a_keyring_the_official_image_is_tried_and_the_keyring_is_named(ensure, tmp_path, monkeypatch):
    def no_registry(source, *_):
        raise BuildError(f"{source.image} cannot be pulled")

    monkeypatch.setattr(host, "KEYRING", tmp_path / "keyring")
    monkeypatch.setattr(origins, "flatten", no_registry)
    with pytest.raises(BuildError, match=r"(?s)ubuntu:noble cannot be pulled.*apt-get install ubuntu-keyring"):
        ensure(Source("s", "noble"))


def test_a_step_borrows_pips_indexes_and_certificates_but_no_folder(tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text("our authority")
    (tmp_path / "pip.conf").write_text(
        "[global]\nindex_url = https://me:100%@index.invalid\ntarget = /elsewhere\n"
        "[install]\nextra-index-url =\n  file:///wheels\n  https://more.invalid\n"
    )
    for name in ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("PIP_CERT", str(tmp_path / "ca.pem"))

    write_network_settings(tmp_path)

    settings = (tmp_path / "settings.sh").read_text()
    assert "PIP_INDEX_URL=https://me:100%@index.invalid\n" in settings
    assert "PIP_EXTRA_INDEX_URL=https://more.invalid\n" in settings
    assert "elsewhere" not in settings
    assert str(tmp_path) not in settings
    assert "our authority" in (tmp_path / "certificates.pem").read_text()


@pytest.mark.parametrize(
    ("printed", "version"),
    [
        ("GNU bash, version 5.2.15(1)-release (x86_64-pc-linux-gnu)", "5.2.15"),
        ("This is EasyBuild 4.9.4 (framework: 4.9.4, easyblocks: 4.9.4) on host sandbox.", "4.9.4"),
        ("bzip2 for x86_64, 2 of them, v1.0.8.", "1.0.8"),
        ("tmux 3.3a", "3.3a"),
        ("tool 1.2.3_site", "1.2.3"),
        ("less 590 (GNU regular expressions)", "590"),
        ("no number", "None"),
    ],
)
def test_a_subjects_version_is_the_first_word_that_looks_like_one(tmp_path, printed, version):
    assert str(answer_to("tool", tmp_path, lambda root, argv: f"{printed}\n crossver-succeeded\n")[0]) == version
