"""Runs the step that compiles a source's code, and keeps the compiler's cache from one build to the next."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from crossver.domain.digests import digest_of
from crossver.domain.targets.sources import BUILD_PREFIX
from crossver_workers.images.additions import mounts
from crossver_workers.images.additions.adding import Adding
from crossver_workers.images.building.log import BuildLog
from crossver_workers.images.building.steps import text_of
from crossver_workers.images.cache.staging import COMPILER_CACHE
from crossver_workers.images.compiling import source_code

_SCRIPT = "compiling/compile.sh"


def compile_source(adding: Adding) -> source_code.SourceCode:
    context = adding.steps.context
    source, prefix = context.source, context.source.prefix or BUILD_PREFIX
    assert context.base
    adding.steps.announce("reading the source")
    with mounts.mounted_folder(context.folder) as mount:
        code = source_code.copy_into(mount, context)
        (mount / "base-digest").write_text(context.base.image.digest)
        with _compiler_cache(context.base.path.with_name(COMPILER_CACHE), mount) as output:
            adding.run(
                _SCRIPT,
                (prefix, *shlex.split(source.configure)),
                mount,
                "its source code does not build",
                explain=BuildLog.compiler_error,
                output=output,
            )
    adding.contents.append(digest_of(text_of(_SCRIPT).encode()))
    adding.environment = adding.environment.with_prefix(prefix)
    return code


@contextmanager
def _compiler_cache(kept: Path, mount: Path) -> Iterator[Path]:
    """Lends the cache to a step, and yields the file that the step writes it back to.

    It travels as one file that this user owns, so that no backend leaves files that only a container could remove. Of
    two builds at once, the later one's entries are kept.
    """
    with suppress(FileNotFoundError):
        shutil.copyfile(kept, mount / "cache-before.tar")
    (after := mount / "cache-after.tar").touch()
    try:
        yield after
    finally:
        if after.stat().st_size:
            after.chmod(0o600)
            after.replace(kept)
