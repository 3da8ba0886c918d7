"""Reads a user's git repository with this machine's git. A remote one is read from a copy in the cache."""

import os
import subprocess
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from crossver.domain.digests import digest_of
from crossver.domain.errors import BuildError, StoppedError
from crossver.domain.targets.commit_search import Commit
from crossver.domain.targets.sources import REMOTE_REPOSITORY
from crossver.domain.text.quoting import printable, quoted, visible

_POLL_SECONDS = 0.1
_NAMES_ANOTHER_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
"""These are set when crossver is started by a hook, or by `git bisect run`."""


@dataclass(frozen=True, slots=True)
class Repository:
    """Every method raises BuildError if git fails, and StoppedError once `stop` is set."""

    name: str
    """This is the path or URL that the user gave."""
    folder: Path
    stop: threading.Event

    def commit_of(self, ref: str) -> str:
        """Returns the full id of the commit that a branch, a tag or any other revision names."""
        self.git("rev-parse", "--git-dir")
        try:
            named = self.git("rev-parse", "--verify", "--end-of-options", ref or "HEAD")
            self.git("cat-file", "-e", named)  # This refuses "^main", which rev-parse lets through.
            return self.git("rev-parse", "--verify", "--end-of-options", f"{named}^{{commit}}")
        except BuildError:
            raise BuildError(f"{printable(self.name)} has no branch, tag or commit {quoted(ref or 'HEAD')}") from None

    def revision_of(self, commit: str) -> str:
        """Returns what a commit adds to a version. It counts the ancestors, so versions sort in history's order."""
        if self.git("rev-parse", "--is-shallow-repository") == "true":
            remedy = 'run "git fetch --unshallow" there, or build its folder as a "tree"'
            raise BuildError(f"{printable(self.name)} is a shallow clone, so its commits have no order; {remedy}")
        return f"r{self.git('rev-list', '--count', commit)}.g{commit[:7]}"

    def write_tar(self, commit: str, path: Path) -> None:
        """Writes all the commit's files. Attributes could drop or rewrite some, so git is made to find none."""
        with tempfile.TemporaryDirectory() as empty:
            options = "--worktree-attributes", "--format=tar", "--prefix=tree/", f"--output={path}"
            place = "-C", empty, f"--git-dir={self.git('rev-parse', '--absolute-git-dir')}"
            self.git(*place, "archive", *options, commit, GIT_INDEX_FILE=f"{empty}/absent")

    def described(self, commit: str) -> Commit:
        return self._listed("--max-count=1", commit)[0]

    def between(self, old: str, new: str) -> list[Commit]:
        return self._listed("--topo-order", "--reverse", f"{old}..{new}")

    def halving(self, olds: tuple[str, ...], new: str, *, descendants_only: bool) -> list[str]:
        narrowing = ["--ancestry-path"] if descendants_only else []
        lines = self.git("rev-list", "--bisect-all", *narrowing, new, "--not", *olds, "--").split("\n")
        return [line.partition(" ")[0] for line in lines]

    def merge_base(self, one: str, other: str) -> str | None:
        try:
            return self.git("merge-base", one, other)
        except BuildError:
            return None

    def _listed(self, *words: str) -> list[Commit]:
        # A subject line may hold any character but NUL.
        fields = self.git("rev-list", "--encoding=UTF-8", "--format=%x00%H%x00%s%x00%P%x00", *words, "--").split("\0")
        found = zip(fields[1::4], fields[2::4], fields[3::4], strict=True)
        return [Commit(id, subject, tuple(parents.split())) for id, subject, parents in found]

    def git(self, *words: str, **variables: str) -> str:
        """Runs git in the repository, and returns what it printed."""
        environment = {name: value for name, value in os.environ.items() if name not in _NAMES_ANOTHER_REPOSITORY}
        # Without the ceiling, a folder that is no repository would stand for the one around it.
        environment |= {"GIT_CEILING_DIRECTORIES": str(self.folder.resolve().parent), "GIT_TERMINAL_PROMPT": "0"}
        argv, pipe = ["git", "-C", str(self.folder), *words], subprocess.PIPE
        try:
            process = subprocess.Popen(
                argv,
                env=environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
                encoding="utf-8",
                errors="replace",
            )
        except FileNotFoundError:
            raise BuildError("this machine lacks git; on Debian or Ubuntu: sudo apt-get install git") from None
        with process:
            output, errors = self._wait_for(process)
        if process.returncode:
            cause = errors.strip().partition("\n")[0].removeprefix("fatal: ")
            raise BuildError(f"git cannot read {printable(self.name)}: {visible(cause, 300)}")
        return output.removesuffix("\n")

    def _wait_for(self, process: subprocess.Popen[str]) -> tuple[str, str]:
        while not self.stop.is_set():
            try:
                return process.communicate(timeout=_POLL_SECONDS)
            except subprocess.TimeoutExpired:
                continue
        process.terminate()
        raise StoppedError("git was stopped")


def open_repository(name: str, cache: Path, stop: threading.Event) -> Repository:
    """Returns the repository as it is now, which for a remote one means fetching it into the image cache `cache`."""
    if not REMOTE_REPOSITORY.match(name):
        return Repository(name, Path(name), stop)
    from filelock import FileLock

    copy = Repository(name, cache / "git" / digest_of(name.encode())[:16], stop)
    copy.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(copy.folder.with_suffix(".lock")):
        # Unlike a clone, these steps can be repeated after one of them was cut short.
        copy.folder.mkdir(exist_ok=True)
        copy.git("init", "--bare")
        copy.git("symbolic-ref", "HEAD", "refs/default")
        copy.git("fetch", "--quiet", "--prune", "--", name, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        copy.git("update-ref", "-d", "refs/default")
        with suppress(BuildError):  # The remote's HEAD may name a branch that it does not have.
            copy.git("fetch", "--quiet", "--", name, "HEAD:refs/default")
    return copy
