"""Loads reproducers from the files, folders and catalogue entries that a user names, or from typed text."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from crossver.app.reproducers import catalogue_files
from crossver.app.reproducers.catalogue_files import CATALOGUE
from crossver.app.reproducers.checkouts import read_checkout
from crossver.app.reproducers.includes import as_on_disk, read_includes
from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import InputError, UnknownNameError, did_you_mean
from crossver.domain.plans import RunSize
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.framing import MAX_SCRIPT_BYTES
from crossver.domain.reproducers.model import Include, Reproducer, composed, id_fault
from crossver.domain.targets.subjects import NameCheck, unchecked
from crossver.domain.text.quoting import printable, quoted, shortened

ONE_OFFS = "ask"

_TITLE_WIDTH = 72
_JOB_NAME = re.compile(r"""#SBATCH(?:\s[^#]*?)?\s(?:--job-name[=\s]|-J)\s*(?:"([^"]+)"|'([^']+)'|([^\s"'#]+))""")


def load(
    arguments: Sequence[str], subject: str | None = None, check: NameCheck = unchecked, *, fit: bool = True
) -> list[Reproducer]:
    """Loads these files, folders and catalogue entries. One error reports every fault, on a line each."""
    return list(locate(arguments, subject, check, fit=fit).values())


def locate(
    arguments: Sequence[str], subject: str | None = None, check: NameCheck = unchecked, *, fit: bool = True
) -> dict[Path, Reproducer]:
    reproducers, named_faults = load_valid(arguments, "", subject, check, fit=fit)
    if faults := [fault for _, fault in named_faults]:
        kind = UnknownNameError if all(isinstance(fault, UnknownNameError) for fault in faults) else InputError
        raise kind("\n".join(map(str, faults)))
    return reproducers


def load_valid(
    arguments: Sequence[str], base: Path | str, subject: str | None, check: NameCheck, *, fit: bool = True
) -> tuple[dict[Path, Reproducer], list[tuple[str, InputError]]]:
    """Returns the reproducers that are valid by their paths, and the name and error of each that is not.

    Relative paths start at `base`.
    """
    faults: list[tuple[str, InputError]] = []
    by_id: dict[str, tuple[Path, Reproducer]] = {}
    size, load_one = RunSize(), partial(load_file, subject=subject, check=check, fit=fit)
    for argument in (as_on_disk(base, each) for each in arguments):
        try:
            results = _load_each(_files(argument, base), load_one, size, named=Path(base, argument))
        except InputError as fault:
            faults.append((argument, fault))
            continue
        for path, result in results.items():
            if isinstance(result, InputError):
                faults.append((path.name, result))
                continue
            first, _ = by_id.setdefault(result.id, (path, result))
            if first != path and not first.samefile(path):
                clash = InputError(
                    f'{_shown(path)}: the id "{result.id}" is also that of {_shown(first)}; '
                    'rename one, or give it a "name" in its header'
                )
                faults.append((path.name, clash))
    distinct = {str(fault): (name, fault) for name, fault in faults}
    return dict(by_id.values()), list(distinct.values())


@cache
def catalogue() -> list[Reproducer]:
    return load([str(catalogue_files.FOLDER)])


def tagged(reproducers: Sequence[Reproducer], tags: Sequence[str], skipped: Sequence[str]) -> list[Reproducer]:
    """Keeps the reproducers that have one of `tags`, if any are given, and none of `skipped`."""
    known = sorted({tag for reproducer in reproducers for tag in reproducer.tags if tag.isprintable()})
    for tag in tags:
        if tag not in known:
            hint = did_you_mean(tag[:200], known) or "; name more of them, or leave the tag out"
            raise UnknownNameError(f"none of these reproducers has the tag {quoted(tag)}{hint}")
    wanted = [reproducer for reproducer in reproducers if not tags or set(tags) & set(reproducer.tags)]
    left = [reproducer for reproducer in wanted if not set(skipped) & set(reproducer.tags)]
    if wanted and not left:
        raise InputError("--skip-tag leaves nothing to run; skip fewer tags, or name more reproducers")
    return left


def names_the_catalogue(argument: str) -> bool:
    """Tells whether the argument would be looked up in the catalogue, because it is not a path on this machine."""
    argument = as_on_disk("", argument)
    path = Path(argument)
    if os.path.lexists(argument) and (not os.path.isdir(argument) or _scripts(path) or catalogue_files.scripts(path)):
        return False
    return "/" not in argument.rstrip("/").removeprefix(f"{CATALOGUE}/")


def load_file(path: Path, subject: str | None = None, check: NameCheck = unchecked, *, fit: bool = True) -> Reproducer:
    content = script_content(path)
    # Links are resolved first, or a script given as /dev/stdin could include anything in /dev.
    includes = partial(read_includes, path.resolve().parent)
    collection = CATALOGUE if catalogue_files.is_topic(path.parent) else path.parent.resolve().name or "root"
    default_id = f"{collection}/{path.stem}"
    reproducer = read_reproducer(
        content,
        where=_shown(path),
        id=default_id,
        subject=subject,
        read_includes=includes,
        read_site=includes,
        read_checkout=partial(read_checkout, path.resolve()),
        check=check,
        fit=fit,
    )
    if fault := id_fault(reproducer.id):
        raise InputError(
            f"{_shown(path)}:1: its id, {quoted(reproducer.id)}, {fault}; "
            'rename the file or its folder, or set name = "collection/stem" in its header'
        )
    return reproducer


def script_content(path: Path) -> bytes:
    try:
        return _content(path)
    except OSError as error:
        raise _unreadable(path, error) from None


def _content(path: Path) -> bytes:
    mode = path.stat().st_mode
    if stat.S_ISCHR(mode) or stat.S_ISBLK(mode):
        raise InputError(f"{_shown(path)}: a device, and not a script; name a file, or a pipe")
    # A plain open would wait for ever on a pipe that has no writer.
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
        os.set_blocking(file.fileno(), True)
        content = file.read(MAX_SCRIPT_BYTES + 1)
    if not content and stat.S_ISFIFO(mode):
        raise InputError(f"{_shown(path)}: a pipe that nothing writes to; start its writer first, or name a file")
    return content


def one_off(text: str, subject: str | None, check: NameCheck = unchecked, *, fit: bool = True) -> Reproducer:
    """Reads a script that was typed into `ask` or the browser.

    Its id is a hash of its content, so it cannot take the id of another reproducer.
    """
    read = read_reproducer(
        content_of(text),
        where="script",
        id=f"{ONE_OFFS}/-",
        subject=subject,
        read_includes=_no_includes,
        check=check,
        fit=fit,
    )
    digest = digest_of(canonical([read.text, read.script.revision]))
    return replace(read, id=f"{ONE_OFFS}/{digest[:12]}", title=read.title or _default_title(read.script.body))


def content_of(text: str) -> bytes:
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        raise InputError("script:1: the text is not valid Unicode; type or paste it again") from None


def _no_includes(name: str) -> Iterable[Include]:
    raise InputError("a one-off has no folder; write the file with a here-document, or save the script and run that")


def _default_title(body: bytes) -> str:
    """Returns a batch script's job name, or else the first command. Like sbatch, it reads no option after that."""
    lines = [" ".join(line.split()) for line in body.decode(errors="backslashreplace").split("\n")]
    first = next(number for number, line in enumerate(lines) if line and not line.startswith("#"))
    names = ["".join(found.groups("")).strip() for found in map(_JOB_NAME.match, lines[:first]) if found]
    return shortened(printable(next(filter(None, reversed(names)), lines[first])), _TITLE_WIDTH)


def _files(argument: str, base: Path | str) -> list[Path]:
    """Lists the scripts that an argument names. A path wins over a catalogue entry, unless it has no scripts."""
    place = os.path.join(base, argument)
    path = Path(place)
    is_folder = os.path.isdir(place)
    if is_folder and (scripts := _scripts(path) or catalogue_files.scripts(path)):
        return scripts
    if not is_folder and os.path.lexists(place):
        return [path]
    shipped = {script.stem: script for script in catalogue_files.scripts()}
    if argument.rstrip("/") == CATALOGUE:
        return list(shipped.values())
    if entry := shipped.get(argument.removeprefix(f"{CATALOGUE}/").removesuffix(".sh")):
        return [entry]
    if is_folder:
        raise InputError(f"{_shown(path)}: the folder holds no *.sh file; name a script, or a folder that has some")
    names = [CATALOGUE, *shipped, *(f"{CATALOGUE}/{stem}" for stem in shipped)]
    if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK):
        names += (_shown(Path(argument).parent / script.name) for script in _scripts(path.parent))
    hint = _nearest(argument, names) or f'; give a script\'s path, or "{CATALOGUE}" for all that ship'
    raise UnknownNameError(f"no file, folder or catalogue entry is called {quoted(argument, 200)}{hint}")


def _nearest(argument: str, names: Iterable[str]) -> str:
    """Suggests a similar name. It compares only file names, since a long shared folder makes any two look alike."""
    folder, slash, last = argument.rpartition("/")
    prefix = folder + slash
    hint = did_you_mean(last[:200], [name.removeprefix(prefix) for name in names if name.startswith(prefix)])
    return hint.replace('"', f'"{printable(prefix)}', 1)


def _scripts(folder: Path) -> list[Path]:
    try:
        # Hidden files are editors' locks and macOS's `._` metadata files.
        named = [path for path in folder.iterdir() if path.suffix.lower() == ".sh" and not path.name.startswith(".")]
        return sorted(path for path in named if os.path.isfile(path) or not os.path.exists(path))
    except OSError as error:
        raise _unreadable(folder, error) from None


def _load_each(
    paths: list[Path], load_one: Callable[[Path], Reproducer], size: RunSize, named: Path
) -> dict[Path, Reproducer | InputError]:
    """Loads the scripts that one argument names, leaving out those that another of them includes."""
    size.check()
    results: dict[Path, Reproducer | InputError] = {}
    includes: dict[str, set[str]] = {}
    for path in paths:
        try:
            if named in path.parents:
                _refuse_a_link_out(path, named)
            results[path] = reproducer = load_one(path)
        except InputError as fault:
            results[path] = fault
        else:
            size.add(reproducer)
            # A checkout brings every script of the folder, which does not make those its helpers.
            helpers = () if reproducer.script.checkout else reproducer.script.includes
            includes[composed(str(path))] = {composed(str(path.parent / each.path)) for each in helpers}
    # Two that include each other, as `include = ["."]` does, are both reproducers.
    included = {other for name in includes for other in includes[name] if name not in includes.get(other, ())}
    return {path: result for path, result in results.items() if composed(str(path)) not in included}


def _refuse_a_link_out(path: Path, folder: Path) -> None:
    """Someone else's folder could otherwise have any file of the host recorded as a script."""
    if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
        raise InputError(f"{_shown(path)}: a symbolic link that leaves its folder; if you trust it, name it on its own")


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{_shown(path)}: cannot be read ({error.strerror}); check its path and permissions")


def _shown(path: Path) -> str:
    return printable(str(path))
