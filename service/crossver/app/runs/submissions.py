"""Runs that are submitted over the network. Nothing in a submission may name a file of this machine."""

from collections.abc import Sequence
from typing import Annotated

from msgspec import Meta, Struct, field

from crossver.app.rehearsals import generating
from crossver.app.reproducers import loading
from crossver.app.reproducers.catalogue_files import CATALOGUE
from crossver.app.reproducers.recalling import recall
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.plans import MAX_CELL_REPEATS, Request, RunSize
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.model import Include, Reproducer, id_fault
from crossver.domain.targets.selectors import Selector, subject_among
from crossver.domain.targets.subjects import NameCheck, unchecked
from crossver.domain.targets.typed_selectors import read_selector, read_selectors
from crossver.domain.text.quoting import quoted
from crossver.store.database import Database


class IncludedFile(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """A file that a header's `include` or `checkout` brings. The content of a `link` is the path that it holds."""

    path: str
    content: bytes
    executable: bool = False
    link: bool = False


class ReproducerFile(Struct, forbid_unknown_fields=True):
    """A reproducer for the matrix. Its id is collection/stem."""

    id: str
    text: str
    includes: list[IncludedFile] = []


class SiteUpgrade(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An upgrade to rehearse. The paths of `files` start at the folder of slurm.conf, and a job's is its name.

    With `vm`, the site's cluster runs in virtual machines, and keeps its cgroup settings.
    """

    old: str = field(name="from")
    new: str = field(name="to")
    files: list[IncludedFile]
    jobs: list[IncludedFile] = []
    vm: bool = False


class Submission(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """Either `script`, which is a one-off, or any of `files`, `catalogue` and `recorded`, or else `rehearsal` alone.

    With `fit` false, no cluster is fitted to a script.
    """

    script: str | None = None
    files: list[ReproducerFile] = []
    catalogue: list[str] = []
    recorded: list[str] = []
    on: Annotated[list[str], Meta(max_length=100)] = []
    params: dict[str, list[str]] = {}
    repeat: Annotated[int, Meta(ge=1, le=MAX_CELL_REPEATS)] = 1
    fit: bool = True
    rehearsal: SiteUpgrade | None = None


def request_of(store: Database, submission: Submission, check: NameCheck) -> Request:
    if upgrade := submission.rehearsal:
        if submission != Submission(rehearsal=upgrade):
            raise InputError('"rehearsal" goes with no other key; remove the others')
        site = generating.SiteFiles(_unpacked(upgrade.files), _unpacked(upgrade.jobs), upgrade.vm)
        return generating.request_of(site, read_selector(upgrade.old), read_selector(upgrade.new))
    on = [selector for text in submission.on for selector in read_selectors(text)]
    for selector in on:
        check(selector.name)
    params = {name: tuple(values) for name, values in submission.params.items()}
    named = submission.files or submission.catalogue or submission.recorded
    if (submission.script is None) == (not named):
        raise InputError('give either "script", or some of "files", "catalogue" and "recorded"')
    if submission.script is not None:
        if not submission.script.strip():
            raise InputError("there is nothing to ask; give a script, as in: ls --garbage")
        one_off = loading.one_off(submission.script, subject_among(on), check, fit=submission.fit)
        return Request([one_off], on, params, False, submission.repeat)
    recalled = recall(store, submission.recorded, fit=submission.fit)
    size = RunSize()
    read = [size.add(_read(file, subject_among(on), check, fit=submission.fit)) for file in submission.files]
    shipped = [each for name in dict.fromkeys(submission.catalogue) for each in _shipped(name)]
    reproducers = [*read, *shipped, *recalled.reproducers]
    if not recalled.kept and len(reproducers) > len(recalled.reproducers):
        raise InputError("a one-off cannot share a run with other reproducers; keep it first, or run it alone")
    by_id = {reproducer.id: reproducer for reproducer in reproducers}
    if clash := next((reproducer.id for reproducer in reproducers if by_id[reproducer.id] != reproducer), None):
        raise InputError(f"two different reproducers have the id {quoted(clash)}; rename one")
    return Request(list(by_id.values()), on, params, recalled.kept, submission.repeat)


def packed(reproducer: Reproducer, on: Sequence[Selector]) -> ReproducerFile:
    file = ReproducerFile(reproducer.id, reproducer.text, _packed(reproducer.script.includes))
    if _read(file, subject_among(on), unchecked, fit=bool(reproducer.fitting)).script != reproducer.script:
        raise InputError(f"{reproducer.id} holds bytes that are not UTF-8, and cannot be sent; make them with printf")
    return file


def packed_site(site: generating.SiteFiles, old: Selector, new: Selector) -> SiteUpgrade:
    return SiteUpgrade(old.text, new.text, _packed(site.files), _packed(site.jobs), site.vm)


def _packed(files: Sequence[Include]) -> list[IncludedFile]:
    return [IncludedFile(each.path, each.content, each.executable, each.link) for each in files]


def _unpacked(files: Sequence[IncludedFile]) -> list[Include]:
    return [Include(each.path, each.content, each.executable, each.link) for each in files]


def _shipped(name: str) -> Sequence[Reproducer]:
    shipped = loading.catalogue()
    if name == CATALOGUE:
        return shipped
    if found := [reproducer for reproducer in shipped if reproducer.id in (name, f"{CATALOGUE}/{name}")]:
        return found
    raise UnknownNameError(f"the service's catalogue has no {quoted(name)}")


def _read(file: ReproducerFile, subject: str | None, check: NameCheck, *, fit: bool) -> Reproducer:
    if fault := id_fault(file.id):
        raise InputError(f"the id {quoted(file.id)} {fault}; write one like site/epilog-fails")
    includes = reader_of(_unpacked(file.includes), file.id)
    return read_reproducer(
        loading.content_of(file.text),
        where=file.id,
        id=file.id,
        subject=subject,
        read_includes=includes,
        check=check,
        fit=fit,
    )
