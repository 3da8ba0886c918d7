"""What is read from a user's repository and files, and when that counts as changed."""

import subprocess
import tarfile
import threading
from types import SimpleNamespace

import pytest

from crossver.domain.errors import BuildError
from crossver.domain.targets.sources import Source
from crossver_workers.git_repositories import open_repository
from crossver_workers.images.cache.fingerprint import fingerprint, inputs_match
from tests.support.histories import line, write_history

FILES = {".gitattributes": "kept export-ignore\nsame export-subst\n", "kept": "a", "same": "$Format:%H$"}


@pytest.fixture
def bare(tmp_path):
    return write_history(tmp_path / "bare", line(["first", "second"]), lambda name: FILES)


def opened(name, folder):
    return open_repository(str(name), folder, threading.Event())


def git(*words):
    subprocess.run(["git", *words], check=True, capture_output=True)


@pytest.mark.parametrize("name", ["bare", "clone"])
def test_a_commit_has_the_files_of_a_checkout(tmp_path, bare, name):
    git("clone", bare, tmp_path / "clone")

    opened(tmp_path / name, tmp_path).write_tar("main", tmp_path / "code.tar")

    with tarfile.open(tmp_path / "code.tar") as tar:
        assert {each.name[5:]: tar.extractfile(each).read().decode() for each in tar if each.isfile()} == FILES


def test_a_remote_needs_no_head_if_a_ref_is_named(tmp_path, bare):
    second = opened(bare.as_uri(), tmp_path).commit_of("")
    git("-C", bare, "symbolic-ref", "HEAD", "refs/heads/unborn")

    remote = opened(bare.as_uri(), tmp_path)

    assert remote.commit_of("main") == second
    with pytest.raises(BuildError, match='has no branch, tag or commit "HEAD"'):
        remote.commit_of("")


def test_a_shallow_clone_is_refused(tmp_path, bare):
    git("clone", "--depth=1", bare.as_uri(), tmp_path / "clone")

    with pytest.raises(BuildError, match="git fetch --unshallow"):
        opened(tmp_path / "clone", tmp_path).revision_of("HEAD")


@pytest.mark.parametrize("names", [("code.tar", "a.patch"), ("a.patch", "code.tar")])
def test_an_image_outlives_a_file_but_that_hides_no_edit_of_another(tmp_path, names):
    gone, edited = (tmp_path / name for name in names)
    gone.touch()
    edited.touch()
    source = Source("mine", tree=str(tmp_path / "code.tar"), patches=(str(tmp_path / "a.patch"),))
    built = SimpleNamespace(inputs=fingerprint(source), base_inputs=())

    gone.unlink()
    assert inputs_match(built, source)
    edited.write_text("more")
    assert not inputs_match(built, source)
