import io

import pytest

from crossver_workers.images.building.log import BuildLog


def heard(*lines):
    file, phrases = io.StringIO(), []
    log = BuildLog(file, phrases.append)
    for line in lines:
        log.on_line(line)
    return log.cause(), file.getvalue(), phrases


def test_each_batch_of_packages_is_counted_from_one():
    batch = ["0 upgraded, 2 newly installed, 0 to remove", "Unpacking a", "Unpacking b", "Setting up a", "Setting up b"]
    counted = ["unpacking 1 of 2", "unpacking 2 of 2", "installing 1 of 2", "installing 2 of 2"]
    assert heard(*batch, *batch)[2] == counted * 2


def test_the_cause_is_the_first_error_and_not_its_aftermath():
    cause, _, _ = heard(
        "dpkg: warning: ignoring pre-dependency problem!",
        "E: Unable to locate package slrum",
        "E: setup failed: E: apt-get -o Dir::Bin::dpkg=env install slrum failed",
        "E: mmdebstrap failed to run",
    )
    assert cause == "  E: Unable to locate package slrum"


def test_an_attempt_that_was_got_round_is_not_the_cause():
    gone = "E: The repository 'http://mirror.invalid bullseye Release' does not have a Release file."
    cause, _, _ = heard(gone, "I: downloading packages with apt...", "E: Unable to locate package slrum")
    assert cause == "  E: Unable to locate package slrum"


def test_without_an_error_the_cause_is_the_last_lines():
    assert heard(*"abcdef", "")[0].split() == ["c", "d", "e", "f"]


@pytest.mark.parametrize(
    ("line", "remedy"),
    [
        ("W: GPG error: forky InRelease: NO_PUBKEY 0123", "upgrade debian-archive-keyring"),
        ("tar: ./usr/bin/ls: Cannot write: No space left on device", "CROSSVER_CACHE"),
        ("E: Failed to fetch InRelease  Temporary failure resolving 'mirror.invalid'", "proxy settings"),
    ],
)
def test_a_known_cause_comes_with_its_remedy(line, remedy):
    assert remedy in heard(line)[0]


@pytest.mark.parametrize("address", ["http://me:secret@proxy.invalid", "me:secret@proxy.invalid", "me:a@secret@[::1]"])
def test_a_password_is_neither_kept_nor_shown(address):
    cause, kept, _ = heard(f"E: Unsupported proxy configured: {address}")
    assert "secret" not in cause + kept
    assert "Unsupported proxy" in cause


def test_compiled_files_are_counted_and_the_compilers_first_error_is_the_cause():
    log = BuildLog(io.StringIO(), (phrases := []).append)
    error = ["a.c:3:1: error: expected ';'", "    3 | }", "      | ^", "b.c:9:2: error: another"]
    for line in ("conftest.c:1:1: error: tried", "== compiling", "  CC       a.lo", *error, *["make: leaving"] * 20):
        log.on_line(line)
    assert phrases == ["compiling", "compiling, at file 1"]
    assert log.compiler_error().splitlines()[0] == "  a.c:3:1: error: expected ';'"
