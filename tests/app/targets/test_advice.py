"""What an answer says of the versions that it lacks, and of those that it has."""

from dataclasses import replace

import pytest

from crossver.app.queries import questions
from crossver.app.targets.advice import advised, with_advice
from crossver.app.targets.available import available
from crossver.app.targets.images import Offer
from crossver.domain.errors import InputError
from crossver.domain.outcomes.cells import Gap
from crossver.domain.targets.releases import add_command
from crossver.domain.targets.sources import DEFAULT_SOURCES, Source
from crossver.domain.targets.typed_selectors import read_selectors
from crossver.render.formats import FORMATS, laid_out
from crossver.render.reports import available as available_report
from crossver.web.app import create_app
from tests.support import samples
from tests.support.commands import Crossver
from tests.support.stores import new_store

TRIAL = Source("trial", series={"slurm": "25.11"}, on_demand=True)
OFFER = Offer([*DEFAULT_SOURCES, TRIAL, Source("slurm-21.08", series={"slurm": "21.09"})], {})
ADD = "crossver targets add slurm-23.11 --tree PATH"


@pytest.fixture
def store(tmp_path):
    (tmp_path / "home").mkdir()
    store = new_store(tmp_path / "home/store.db")
    for id in ("sample/one", "sample/two"):
        script = samples.reproducer("sinfo", id)
        samples.run(store, dict.fromkeys(["slurm@22.05.8", "slurm@24.11.5"], samples.cluster()), of=script)
    yield store
    store.close()


@pytest.mark.parametrize(
    ("selector", "ending"),
    [
        ("slurm@23.11", f"To add it, with an archive or folder of its source code as PATH: {ADD}"),
        ("slurm@23.11..24.05", ADD),
        ("slurm@21.08", "add slurm-21.08-other --tree PATH"),
        ("uutils@0.2.2", "add uutils-0.2.2 --tree PATH"),
        ("busybox@1.36", "add busybox-1.36 --image REF"),
        ("gnu@9.8.r64.gabcdef0", "--git REPO --ref abcdef0"),
        ("gnu@9.8.r64", "--git REPO --ref COMMIT"),
        ("slurm@24.11", "trixie declares it, but has no build on record; a run on slurm@24.11 builds it."),
        ("slurm@25.11", "The source trial is kept out of default runs; to measure it, run on slurm+trial."),
    ],
)
def test_a_gap_says_how_to_get_its_version(selector, ending):
    assert advised(Gap(selector), OFFER).next_step.endswith(ending)


@pytest.mark.parametrize("selector", ["gnu@9.1", "gnu@9.1+mistyped", "gnu"])
def test_a_version_that_is_built_needs_no_advice(selector):
    assert advised(Gap(selector), samples.offer("gnu@9.1")) == Gap(selector)


@pytest.mark.parametrize(
    "address",
    [
        "/?on=slurm@23.11",
        "/drains?on=slurm@23.11",
        "/reproducers/one?on=slurm@23.11",
        "/tables/one?on=slurm@23.11",
        "/targets/slurm@23.11",
        "/diff?from=slurm@23.11&to=slurm@24.11",
        "/diff.md?from=slurm@23.11&to=slurm@24.11",
        "/search?q=idle&on=slurm@23.11",
        "/api/v1/matrix?on=slurm@23.11&format=text",
        "/api/v1/matches/one?on=slurm@23.11&pattern=a&format=markdown",
        "/api/v1/evidence/one?on=slurm@23.11&format=text",
    ],
)
def test_every_answer_gives_the_command(store, address):
    assert ADD in create_app(store).test_client().get(address).text


def test_a_command_and_a_run_give_it_in_json(store, tmp_path):
    [gap] = Crossver(tmp_path).json("show", "one", "--on", "slurm@23.11", code=3)["gaps"]
    assert (gap["reason"], gap["add"]) == ("not measured", ADD)
    run = samples.request(store, "slurm@24.11.5", of=samples.reproducer("sinfo"), on=read_selectors("slurm@23.11"))
    [gap] = FORMATS[questions.RunAnswer].document(questions.RunAnswer(run=run).answer(store))["gaps"]
    assert gap["add"] == ADD


def test_a_faulty_configuration_costs_only_the_advice(store):
    def faulty():
        raise InputError("crossver.toml:1: unknown key")

    answer = questions.Show(name="one", on=read_selectors("slurm@23.11")).answer(store)
    assert with_advice(answer, store, faulty) == answer


@pytest.mark.parametrize(
    "address",
    ["/reproducers/one", "/tables/one", "/?divergent=1", "/drains", "/search?q=unheard", "/reproducers/one?pattern=^"],
)
def test_an_answer_that_finds_no_difference_names_its_versions(store, address):
    page = create_app(store).test_client().get(address).text
    assert "measured only on slurm 22.05.8, 24.11.5" in page


def test_many_versions_are_named_by_their_number_and_their_ends(store):
    names = [*(f"gnu@9.{minor}" for minor in range(1, 12, 2)), "uutils@0.2.2"]
    run = samples.run(store, dict.fromkeys(names, samples.prints("a")), of=samples.reproducer(id="sample/ls"))
    [section] = questions.RunAnswer(run=run).answer(store).answer.sections
    measured = "6 gnu targets from 9.1 to 9.11; uutils 0.2.2"
    assert section.summary == f"the same on all 7 targets; measured only on {measured}"


def test_available_says_what_a_source_is_built_from_and_copies_no_release_from_it():
    tree = Source("mine", series={"gnu": "9.6"}, tree="/src/9.6.tar", conda=("coreutils=9.6",))
    branch = Source("main", series={"gnu": "9.9"}, git="/src/repo", ref="main", on_demand=True)
    found = available(Offer([tree, branch], {}), read_selectors("gnu"), lambda package: ["9.8"])
    text = laid_out(available_report.document, available_report.layout).printed(found, "markdown").text
    assert "not built from /src/9.6.tar" in text
    assert "not built from main of /src/repo, on demand" in text
    assert "`crossver targets add conda-gnu-9.8 --conda coreutils=9.8 --target gnu`" in text
    assert "`crossver targets add NAME --tree PATH`" in text


def test_the_command_that_declares_a_source_has_its_source_code():
    source = Source("main", git="/repo", ref="main", configure="--with-x 'a b'", patches=("/1.patch", "/2.patch"))
    options = ["--git", "/repo", "--ref", "main", "--configure", "--with-x 'a b'", "--patch", "/1.patch"]
    assert add_command(source)[4:] == [*options, "--patch", "/2.patch"]
    assert add_command(replace(TRIAL, tree="/src"))[4:] == ["--tree", "/src", "--target", "slurm", "--on-demand"]
