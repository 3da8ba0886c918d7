"""docs/limits.md: its figures are the code's, what is at a limit is taken, and what is over it is refused."""

import os
import re
import threading
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from crossver.app.queries.text_filter import MAX_FILTER_LENGTH
from crossver.app.reproducers.loading import load
from crossver.app.runs.submissions import IncludedFile, ReproducerFile, Submission, request_of
from crossver.app.targets.images import build_for
from crossver.domain import plans
from crossver.domain.config import document, sources
from crossver.domain.errors import InputError
from crossver.domain.plans import Request
from crossver.domain.rehearsals.model import MAX_REHEARSED_JOBS
from crossver.domain.reproducers import cluster_limits, model
from crossver.domain.reproducers.header import MAX_TIMEOUT, cluster, framing, includes, patterns, project, rows
from crossver.domain.reproducers.model import Include
from crossver.domain.sites import folder as site_folder
from crossver.domain.sites import nodes
from crossver.domain.targets import packages, selectors, typed_selectors
from crossver.domain.targets.sources import DEFAULT_SOURCES
from crossver.domain.targets.subjects import unchecked
from crossver.domain.toml.values import MAX_ENTRIES
from crossver.store.blobs import MAX_BLOB_BYTES
from crossver_workers.runner import LocalRunner
from tests.domain.reproducers.headers import read, script
from tests.support.stores import new_store

FIGURES = {
    "a script, with its header": [framing.MAX_SCRIPT_BYTES],
    "its includes": [includes.MAX_INCLUDED_FILES, includes.MAX_INCLUDED_BYTES],
    "an included file's path": [includes.MAX_INCLUDE_DEPTH, includes.MAX_INCLUDE_PATH_BYTES],
    "its id": [model.MAX_ID_LENGTH],
    "`build`, `setup`": [project.MAX_COMMAND_BYTES],
    "`packages`": [packages.MAX_PACKAGES],
    "`[params]`": [rows.MAX_PARAMS, rows.MAX_ROWS, rows.MAX_VALUE_LENGTH],
    "entries of one kind, such as `[[expect]]` or `[[source]]`": [MAX_ENTRIES],
    "a pattern": [patterns.MAX_PATTERN_LENGTH, patterns.MAX_REPEATS],
    "`timeout`, `setup_timeout`": [MAX_TIMEOUT],
    "`nodes`": [cluster.MAX_NODES],
    "a node's `cpus`, `memory` and `gpus`": [cluster.MAX_CPUS, cluster.MAX_MEGABYTES >> 20, cluster.MAX_GPUS],
    "`users`, `accounts` and `qos`": [cluster.MAX_NAMES],
    "different `versions` in one cluster": [cluster_limits.MAX_VERSIONS],
    "the files that are read from a `site`": [
        site_folder.MAX_SITE_FILES,
        site_folder.MAX_SITE_BYTES,
        site_folder.MAX_SITE_LINES,
        site_folder.MAX_SITE_DEPTH,
    ],
    "a site's nodes": [nodes.MAX_SITE_NODES, nodes.MAX_SITE_NAMES],
    "the jobs of a rehearsal": [MAX_REHEARSED_JOBS],
    "a selector": [selectors.MAX_SELECTOR_LENGTH],
    "a list of selectors in one box or option": [typed_selectors.MAX_LIST_LENGTH],
    "the text of a filter": [MAX_FILTER_LENGTH],
    "the files of one command or schedule, before `--tag` and `--param` narrow them": [
        plans.MAX_TICKETS,
        plans.MAX_RUN_BYTES,
    ],
    "`--repeat`": [plans.MAX_CELL_REPEATS],
    "a run's measurements: rows \N{MULTIPLICATION SIGN} targets \N{MULTIPLICATION SIGN} `--repeat`": [
        plans.MAX_TICKETS,
        plans.MAX_RUN_BYTES,
    ],
    "a run's rows, each with its parameters spelled out": [MAX_BLOB_BYTES],
    "`crossver.toml`": [document.MAX_CONFIG_BYTES],
    "sources below one source, through `base`": [sources.MAX_BASES],
}


def test_the_manual_states_the_limits_of_the_code():
    manual = (Path(__file__).resolve().parents[2] / "docs/limits.md").read_text()
    stated = {
        what: [
            int(number.replace(",", "")) << (20 if unit else 0)
            for number, unit in re.findall(r"(?<![{\d])(\d+(?:,\d{3})*)( MiB)?", most)
        ]
        for what, most in re.findall(r"(?m)^\| (.*) \| (.*) \|$", manual)
    }
    assert {what: figures for what, figures in stated.items() if figures} == FIGURES


def listed(count):
    return str([f"v{number}" for number in range(count)])


def header(toml):
    return read(script(toml))


def including(files):
    return read(script('include = "data"'), read_includes=lambda name: files)


def sent(*files):
    with TemporaryDirectory() as folder, closing(new_store(Path(folder, "store.db"))) as store:
        return request_of(store, Submission(files=list(files)), unchecked)


def sent_with(*paths):
    return sent(ReproducerFile("a/b", script('include = "."'), [IncludedFile(path, b"") for path in paths]))


def long_path(length):
    return (("a" * 199 + "/") * 9)[:length]


def stacked(count):
    entry = '[[source]]\nname = "s{}"\ntargets = "gnu"\n{}\n'.format
    text = entry(0, 'suite = "sid"') + "".join(entry(level + 1, f'base = "s{level}"') for level in range(count))
    return sources.read_sources(document.read_document(text.encode(), "crossver.toml"), Path("/etc"))


def mixing(count):
    return header("\n".join(["slurm.nodes = 9", *(f'slurm.versions.n{n} = "slurm@{n}"' for n in range(1, count + 1))]))


def measuring(count):
    target = DEFAULT_SOURCES[1].expected[0]
    return Request([read("ls", target.subject)], repeat=count).chosen([target], ())


BOUNDS = {
    "script": (framing.MAX_SCRIPT_BYTES, lambda n: read("ls #".ljust(n, "x"))),
    "files": (includes.MAX_INCLUDED_FILES, lambda n: including(Include(str(each), b"") for each in range(n))),
    "files sent": (includes.MAX_INCLUDED_FILES, lambda n: sent_with(*map(str, range(n)))),
    "included bytes": (includes.MAX_INCLUDED_BYTES, lambda n: including([Include("data", bytes(n))])),
    "depth sent": (includes.MAX_INCLUDE_DEPTH, lambda n: sent_with("/".join("a" * n))),
    "path sent": (includes.MAX_INCLUDE_PATH_BYTES, lambda n: sent_with(long_path(n))),
    "id": (model.MAX_ID_LENGTH, lambda n: header(f'name = "{"a/".ljust(n, "x")}"')),
    "setup": (project.MAX_COMMAND_BYTES, lambda n: header(f'setup = "{"x" * n}"')),
    "packages": (packages.MAX_PACKAGES, lambda n: header(f"packages = {listed(n)}")),
    "names": (rows.MAX_PARAMS, lambda n: header("\n".join(f'params.P{each} = ["x"]' for each in range(n)))),
    "combinations": (rows.MAX_ROWS, lambda n: header(f"params.A = {listed(n)}")),
    "value": (rows.MAX_VALUE_LENGTH, lambda n: header(f'params.A = ["{"x" * n}"]')),
    "entries": (MAX_ENTRIES, lambda n: header("[[expect]]\n" * n)),
    "pattern": (patterns.MAX_PATTERN_LENGTH, lambda n: header(f'[[expect]]\nstdout_matches = "{"x" * n}"')),
    "counts": (patterns.MAX_REPEATS, lambda n: header(f'[[expect]]\nstdout_matches = "x{{{n}}}"')),
    "timeout": (MAX_TIMEOUT, lambda n: header(f"timeout = {n}")),
    "nodes": (cluster.MAX_NODES, lambda n: header(f"slurm.nodes = {n}")),
    "cpus": (cluster.MAX_CPUS, lambda n: header(f"slurm.cpus = {n}")),
    "gpus": (cluster.MAX_GPUS, lambda n: header(f"slurm.gpus = {n}")),
    "users": (cluster.MAX_NAMES, lambda n: header(f"slurm.users = {listed(n)}")),
    "versions": (cluster_limits.MAX_VERSIONS, mixing),
    "selector": (selectors.MAX_SELECTOR_LENGTH, lambda n: selectors.parse_selector("gnu+".ljust(n, "x"))),
    "measurements": (plans.MAX_TICKETS, measuring),
    "crossver.toml": (document.MAX_CONFIG_BYTES, lambda n: document.read_document(b"#" * n, "crossver.toml")),
    "bases": (sources.MAX_BASES, stacked),
}


def naming(limit):
    return f"{limit >> 20} MiB" if limit >> 20 else f"{limit:,}".replace(",", ",?")


@pytest.mark.parametrize("name", BOUNDS)
def test_what_is_at_a_limit_is_taken_and_one_more_is_refused_with_the_figure(name):
    limit, attempt = BOUNDS[name]
    attempt(limit)
    with pytest.raises(InputError, match=rf" {naming(limit)}\b"):
        attempt(limit + 1)


MANY_ROWS = script(f"params.A = {listed(100)}\nparams.B = {listed(100)}", "ls")


def test_files_are_read_no_further_than_the_rows_of_one_run(tmp_path):
    paths = [tmp_path / f"{number:02}.sh" for number in range(22)]
    for path in paths:
        path.write_text(MANY_ROWS)
    paths[-1].write_text("")
    with pytest.raises(InputError, match=r"^these reproducers have over 200,000 rows in all; run fewer at once$"):
        load(list(map(str, paths)))
    with pytest.raises(InputError, match="over 200,000 rows"):
        sent(*(ReproducerFile(f"a/{path.stem}", path.read_text()) for path in paths))


def test_an_include_counts_for_each_reproducer_that_has_it():
    reproducer, tally = including([Include("data", bytes(includes.MAX_INCLUDED_BYTES))]), plans.RunSize()
    for _ in range(7):
        tally.add(reproducer)
    with pytest.raises(InputError, match="over 256 MiB in all"):
        tally.add(reproducer)


def test_a_long_value_counts_for_each_measurement():
    reproducer = header(f'params.A = ["{"x" * 16_000}"]\nparams.B = {listed(100)}')
    with pytest.raises(InputError, match="parameters of this run's measurements are over 256 MiB"):
        Request([reproducer], repeat=200).chosen(DEFAULT_SOURCES[1].expected, ())


def test_too_large_a_run_builds_nothing(tmp_path):
    request, told, stop = Request([read(MANY_ROWS)], repeat=2), [], threading.Event()
    stop.set()
    with closing(LocalRunner(tmp_path)) as runner, pytest.raises(InputError, match="the limit is 200,000"):
        build_for(request.all_targets, runner, DEFAULT_SOURCES, lambda *news: told.append(news), stop)
    assert told == []


def test_the_command_refuses_each_oversized_file_unread_and_records_nothing(crossver):
    cases = crossver.folder / "cases"
    os.truncate(crossver.folder / crossver.write("huge.sh", "ls"), 2**40)
    crossver.write("deep.sh", "ls", 'include = "a"')
    cases.joinpath(*"a" * 200).mkdir(parents=True)
    deep, huge = crossver("run", "cases", code=2).stderr.splitlines()
    assert "over 32 levels deep" in deep
    assert "larger than 1 MiB" in huge
    assert crossver.json("runs", "list")["runs"] == []
