"""Makes the reproducers of a rehearsal from a site's folder and its jobs."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path

from crossver.app.reproducers.includes import read_includes
from crossver.app.reproducers.loading import script_content
from crossver.domain.digests import canonical, digest_of
from crossver.domain.errors import InputError
from crossver.domain.plans import Request
from crossver.domain.rehearsals import judged_files
from crossver.domain.rehearsals.model import MAX_REHEARSED_JOBS, Rehearsal, RehearsedJob, check_versions
from crossver.domain.reproducers.fitting.options import read_directives
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.framing import has_header, split
from crossver.domain.reproducers.header.includes import path_fault, reader_of
from crossver.domain.reproducers.model import ClusterSpec, Include, Reproducer
from crossver.domain.sites import site_of
from crossver.domain.sites.adapting import Configuration
from crossver.domain.sites.folder import Folder, SiteError, without_secrets
from crossver.domain.targets.selectors import Selector
from crossver.domain.text.quoting import printable, quoted
from crossver.domain.toml.rendering import table_lines

_SITE, _JOBS = "site", "jobs"
_SCRIPT_SECONDS = 600
_MOUNT_V1 = "echo CgroupPlugin=cgroup/v1 >>/etc/slurm/cgroup.conf"
_UNUSED_USER = "colleague"
"""`cluster as tester` is there only for a script whose header names some user."""


@dataclass(frozen=True, slots=True)
class SiteFiles:
    """All that a rehearsal takes from the user's machine. It holds no secret, so it may be sent to a service."""

    files: Sequence[Include]
    """Their paths start at the site's folder."""
    jobs: Sequence[Include]
    """Each has only a file name for its path."""
    vm: bool = False
    """Whether the site's cells run in virtual machines, where its cgroup settings are kept."""


def read_site(folder: Path, jobs: Sequence[Path], *, vm: bool = False) -> SiteFiles:
    """Reads the files to which the folder's slurm.conf leads. A message names a file as the user did."""
    shown = printable(str(folder))
    if not os.path.isdir(folder):
        problem = "not a folder" if os.path.exists(folder) else "no such folder"
        raise InputError(f"{shown}: {problem}; name the folder that holds slurm.conf")
    prefix = posixpath.normpath(folder)

    def read(path: str) -> Iterator[Include]:
        found = read_includes(folder, posixpath.relpath(path, prefix), site=".")
        return (replace(file, path=posixpath.normpath(posixpath.join(prefix, file.path))) for file in found)

    site = Folder(prefix, read)
    try:
        configuration = Configuration(site)
    except SiteError:
        raise
    except InputError as error:
        raise InputError(f"{shown}: cannot read the site: {error}") from None
    if not (names := configuration.inventory.choose([])):
        raise InputError(f"{shown}: its slurm.conf has no node that could boot; add a NodeName line for one")
    configuration.adapt(ClusterSpec(len(names), names=tuple(names), accounting=configuration.has_accounting))
    taken = [replace(file, path=name) for name, file in site.taken.items()]
    return SiteFiles(taken, list(map(_read_job, jobs)), vm)


def _read_job(path: Path) -> Include:
    content = script_content(path)
    # This refuses what is not a script, in words that name the user's file.
    split(content, printable(str(path)))
    try:
        return without_secrets(Include(path.name, content), is_program=True)
    except InputError as error:
        raise InputError(f"{printable(str(path))}: {error}") from None


def request_of(site: SiteFiles, old: Selector, new: Selector) -> Request:
    check_versions(old, new)
    _check_jobs(site.jobs)
    own = [replace(file, path=f"{_SITE}/{file.path}") for file in site.files]
    jobs = [without_secrets(replace(job, path=f"{_JOBS}/{job.path}"), is_program=True) for job in site.jobs]
    both, only_new = {"targets": [old.text, new.text]}, {"targets": [new.text]}
    as_root = {"user": "root", "timeout": _SCRIPT_SECONDS}
    cgroups = {"cgroups": True} if site.vm else {}
    at_site = {"site": _SITE, **cgroups}
    probe = _reproducer("upgrade", b"#!/bin/sh\n:\n", {}, at_site, own)
    adapted, accounting = site_of(probe.script), probe.script.slurm.accounting
    assert adapted
    name = adapted.cluster_name or "the site"
    all_old = dict.fromkeys([*["accounting"] * accounting, "controller", "nodes", "clients"], old.text)
    upgrading = {"users": [_UNUSED_USER], "versions": all_old}
    upgrade = _reproducer(
        "upgrade",
        _shipped("upgrade.sh"),
        {"title": f"{name}: the upgrade from {old}", **only_new, **as_root, **({"include": [_JOBS]} if jobs else {})},
        {**at_site, **upgrading},
        [*own, *jobs],
    )
    control = _reproducer(
        "control",
        _shipped("upgrade.sh"),
        {"title": f"A plain cluster: the upgrade from {old}", **only_new, **as_root},
        {"accounting": accounting, **upgrading},
    )
    judged = site_of(upgrade.script)
    assert judged
    # The settings are judged beside a plain cluster, whose cgroup.conf decides which kind of cgroups is mounted.
    v1 = {"setup": _MOUNT_V1} if site.vm and judged.names_cgroup_v1 else {}
    judging = {**both, **as_root, "include": [judged_files.FOLDER], **v1}
    settings = _reproducer(
        "settings",
        _shipped("settings.sh"),
        {"title": f"{name}: what the daemons say of its settings", **judging},
        {
            "accounting": accounting,
            "started": 0,
            "conf": {"ClusterName": adapted.cluster_name or "crossver"},
            **cgroups,
        },
        judged_files.judged_files(judged),
    )
    reproducers, rehearsed = [upgrade, control, settings], []
    mixed = {**at_site, "versions": {"nodes": old.text, "clients": old.text}}
    for job in jobs:
        file = posixpath.basename(job.path)
        alone = _reproducer("job", job.content, {"title": f"{name}: {file}", **both}, at_site, own)
        midway = _reproducer("job", job.content, {"title": f"{name}: {file}, midway", **only_new}, mixed, own)
        reproducers += (alone, midway)
        rehearsed.append(RehearsedJob(file, alone.id, midway.id))
    rehearsal = Rehearsal(name, old.text, new.text, settings.id, upgrade.id, control.id, tuple(rehearsed))
    return Request(reproducers, kept=False, rehearsal=rehearsal)


def _check_jobs(jobs: Sequence[Include]) -> None:
    if len(jobs) > MAX_REHEARSED_JOBS:
        raise InputError(f"that is {len(jobs)} jobs, and a rehearsal takes {MAX_REHEARSED_JOBS}; give fewer")
    names = [job.path for job in jobs]
    for job in jobs:
        if fault := path_fault(job.path) or ("has a folder in its name; remove that" if "/" in job.path else None):
            raise InputError(f"the job {quoted(job.path)} {fault}")
        if names.count(job.path) > 1:
            raise InputError(f"two jobs are called {quoted(job.path)}; give it once, or rename one")
        if has_header(job.content):
            raise InputError(f"the job {quoted(job.path)} has a crossver header; give it as it is submitted")


def _shipped(name: str) -> bytes:
    return files("crossver.app.rehearsals").joinpath("shell", name).read_bytes()


def _reproducer(
    kind: str, script: bytes, keys: Mapping[str, object], slurm: Mapping[str, object], includes: Sequence[Include] = ()
) -> Reproducer:
    """The id is a hash of the content, as a one-off's is, so that no site can take the place of another."""
    lines = ["/// crossver", *table_lines({"subject": "slurm", **keys}), "[slurm]", *table_lines(slurm), "///"]
    header = "".join(f"# {line}\n" for line in lines).encode()
    # Without such a line a job would run on the controller's host, and work whatever became of the nodes.
    if kind == "job" and not read_directives(script.decode(errors="replace")):
        header += b"#SBATCH\n"
    first, _, rest = script.partition(b"\n")
    content = b"%s\n%s%s" % (first, header, rest) if first.startswith(b"#!") else header + script
    where = f"the rehearsal's {kind}"
    read = read_reproducer(
        content, where=where, id="rehearsal/-", subject=None, read_includes=reader_of(includes, where)
    )
    return replace(read, id=f"rehearsal/{kind}-{digest_of(canonical([read.text, read.script.revision]))[:12]}")
