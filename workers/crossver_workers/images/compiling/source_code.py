"""Copies a source's tree or commit, and its patches, into the folder that the compile step mounts."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.digests import Digest, canonical, digest_of
from crossver.domain.errors import BuildError
from crossver.domain.text.quoting import printable
from crossver_workers.git_repositories import open_repository
from crossver_workers.images.additions import mounts
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.cache.fingerprint import is_source_code


@dataclass(frozen=True, slots=True)
class SourceCode:
    digest: Digest
    revision: str = ""
    """For a commit, this is what it adds to the version that its programs report."""


def copy_into(mount: Path, context: BuildContext) -> SourceCode:
    source = context.source
    if missing := [path for path in source.code_paths if not os.path.exists(path)]:
        raise BuildError(
            f"{os.uname().nodename} lacks {printable(missing[0])}; put it there, or declare the source by the image "
            'that "crossver targets export" writes on a machine that has it'
        )
    for number, patch in enumerate(map(Path, source.patches)):
        (folder := mount / "patches" / f"{number:04}").mkdir(parents=True)
        _copy_file(patch, folder / (patch.name.lstrip(".") or "patch"))
    if not source.git:
        _copy_tree(Path(source.tree), mount / "source")
        return SourceCode(mounts.digest_of_folder(mount))
    patches = mounts.digest_of_folder(mount)
    repository = open_repository(source.git, context.cache, context.stop)
    commit = repository.commit_of(source.ref)
    repository.write_tar(commit, mount / "source")
    return SourceCode(digest_of(canonical([commit, patches])), repository.revision_of(commit))


def _copy_tree(tree: Path, copy: Path) -> None:
    if not tree.is_dir():
        _copy_file(tree, copy)
    elif copy.resolve().is_relative_to(tree.resolve()):
        raise BuildError(f"{printable(str(tree))} holds the cache of images; name the folder of the source code")
    else:
        shutil.copytree(tree, copy, symlinks=True, ignore=_ignored)


def _ignored(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not is_source_code(Path(folder, name))]


def _copy_file(path: Path, copy: Path) -> None:
    if not path.is_file():
        raise BuildError(f"{printable(str(path))} is not a regular file")
    shutil.copyfile(path, copy)
