"""Reads the folder that `[slurm] site` names, and completes the cluster from it and from the script's jobs."""

import posixpath
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from crossver.domain.errors import InputError, did_you_mean
from crossver.domain.reproducers.cluster_limits import ACCOUNTING_NAME, MAX_NODES
from crossver.domain.reproducers.fitting.options import Options, value_of
from crossver.domain.reproducers.fitting.scanning import MAX_CHARACTERS, scan
from crossver.domain.reproducers.fitting.values import names_in
from crossver.domain.reproducers.header.includes import MAX_INCLUDED_BYTES, MAX_INCLUDED_FILES, normalised
from crossver.domain.reproducers.header.rows import Choices
from crossver.domain.reproducers.header.versions import read_versions
from crossver.domain.reproducers.model import Include, Script
from crossver.domain.sites import site_of
from crossver.domain.sites.adapting import Configuration
from crossver.domain.sites.folder import Folder, SiteError, without_secrets
from crossver.domain.sites.nodes import Inventory
from crossver.domain.text.quoting import quoted
from crossver.domain.toml.values import Value

SiteReader: TypeAlias = Callable[[str, str], Iterable[Include]]
"""This is an IncludeReader that is also given the path of the site's folder."""

_SET_BY_THE_SITE = ("nodes", "started", "node_options", "registration", "cpus", "memory", "gpus", "job_submit")
_MOST_JOB_FILES = 50


def with_site(script: Script, header: Value, params: Choices, read: SiteReader) -> Script:
    table = header["slurm"]
    if not table["site"]:
        return script
    for value in (*(table[key] for key in _SET_BY_THE_SITE), header["fit"]):
        if value and value.raw is not False:
            value.refuse(f'"{value.key}" cannot go with "site", whose files describe the cluster; remove one')
    name = table["site"].line()
    try:
        path = normalised(name)
        folder = Folder(path, lambda file: read(file, path))
        configuration = Configuration(folder)
    except SiteError:
        raise
    except InputError as error:
        table["site"].refuse(f"cannot read the site {quoted(name)}: {error}")
    own = [_without_secrets(file, folder, header["include"]) for file in script.includes]
    jobs = list(_jobs(script.body, own))
    spec = script.slurm
    accounting = spec.accounting or configuration.has_accounting
    if accounting and table["accounting"].raw is False:
        table["accounting"].refuse('the site has slurmdbd, but "accounting" is false; remove that')
    names = _nodes(table, configuration.inventory, jobs)
    spec = replace(spec, site=folder.path, names=names, nodes=len(names), accounting=accounting)
    spec = replace(spec, versions=read_versions(table["versions"], params, names, accounting=accounting))
    if accounting:
        spec = replace(spec, accounts=_with(spec.accounts, jobs, "account"), qos=_with(spec.qos, jobs, "qos"))
    configuration.adapt(spec)
    files = {file.path: file for file in (*own, *folder.taken.values())}
    if len(files) > MAX_INCLUDED_FILES or sum(len(file.content) for file in files.values()) > MAX_INCLUDED_BYTES:
        table["site"].refuse("the site's files and the included ones are over the limit together; include fewer")
    return replace(script, slurm=spec, includes=tuple(files[path] for path in sorted(files)))


def with_stored_choices(script: Script, stored: Script) -> Script:
    """Takes over what an earlier release chose from a site by its own rules: the files, the nodes and the records."""
    if not script.slurm.site:
        return script
    old = stored.slurm
    spec = replace(script.slurm, names=old.names, nodes=len(old.names), accounts=old.accounts, qos=old.qos)
    is_valid = 0 < len({*old.names}) == len(old.names) <= MAX_NODES
    if not (is_valid and all(map(ACCOUNTING_NAME.fullmatch, (*old.accounts, *old.qos)))):
        return script
    chosen = replace(script, slurm=spec, includes=stored.includes)
    # This refuses a node that the site does not have.
    site_of(chosen)
    return chosen


def _without_secrets(file: Include, folder: Folder, include: Value) -> Include:
    """A file of the site's folder loses its secrets even if the header includes it."""
    if posixpath.relpath(file.path, folder.path).startswith("../"):
        return file
    try:
        name = posixpath.basename(file.path)
        return without_secrets(file, is_program=".conf" not in name and not name.endswith((".cfg", ".dump", ".yaml")))
    except InputError as error:
        include.refuse(f"cannot include {quoted(file.path)} from the site's folder: {error}")


def _jobs(body: bytes, files: Sequence[Include]) -> Iterator[Options]:
    submitting = [file.content for file in files if b"#SBATCH" in file.content or b"srun" in file.content]
    for content in (body, *submitting[:_MOST_JOB_FILES]):
        usage = scan(content[:MAX_CHARACTERS].decode(errors="replace"))
        for job in (options for request in usage.requests for options in request.components):
            # What the script creates itself must not be there already.
            yield {key: value for key, value in job.items() if (key, value.lower()) not in usage.created}


def _nodes(table: Value, inventory: Inventory, jobs: Sequence[Options]) -> tuple[str, ...]:
    for item in table["names"].items():
        if item.string() not in inventory.nodes:
            hint = did_you_mean(item.string(), list(inventory.nodes)[:1000]) or "; name some of its nodes"
            item.refuse(f"the site has no node {quoted(item.string())}{hint}")
    own_version = {"nodelist": ",".join(each.key for each in table["versions"].members())}
    distinct = {tuple(job.items()): job for job in (own_version, *jobs)}
    if not (names := table["names"].strings() or tuple(inventory.choose(list(distinct.values())))):
        table["site"].refuse("the site's slurm.conf has no node that could boot; add a NodeName line for one")
    return names


def _with(own: tuple[str, ...], jobs: Sequence[Options], option: str) -> tuple[str, ...]:
    names = (name.lower() for job in jobs for name in names_in(value_of(job, option)))
    return tuple(dict.fromkeys([*own, *filter(ACCOUNTING_NAME.fullmatch, names)]))
