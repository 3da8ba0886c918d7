"""`[[source]]` and `[[subject]]` in crossver.toml."""

import os

import pytest

from crossver.app.reproducers.atomic_write import atomic_write
from crossver.config import add_source, sources_of, with_source
from crossver.domain.errors import InputError
from crossver.domain.targets.sources import DEFAULT_SOURCES, SUITES, Source, Subject
from crossver.settings import read_settings
from crossver.store import codec

SITE = '[[source]]\nname = "site"\ntargets = ["slurm@23.02"]\n'
BASH = '[[subject]]\nname = "bash"\nversion = "bash --version"\n'


@pytest.fixture
def settings(tmp_path):
    return read_settings({"CROSSVER_HOME": str(tmp_path)})


@pytest.fixture
def read(settings):
    def read(text):
        settings.config.write_text(text)
        return {source.name: source for source in sources_of(settings)}

    return read


def test_the_defaults_are_there_with_or_without_a_file(settings, read):
    assert sources_of(settings) == tuple(read("# nothing").values()) == DEFAULT_SOURCES


def test_paths_are_relative_to_the_file_and_additions_alone_go_on_bookworm(read, tmp_path):
    sources = read(f'{SITE}debs = "../debs"\nfiles = ["a b/x.tar"]\nsetup = "tar xf x.tar"\nprefix = "/opt/slurm/"')
    assert sources["site"] == Source(
        "site",
        series={"slurm": "23.02"},
        base=sources["bookworm"],
        debs=str(tmp_path.parent / "debs"),
        files=(str(tmp_path / "a b/x.tar"),),
        setup="tar xf x.tar",
        prefix="/opt/slurm",
    )
    assert read(f'{SITE}image = "oci-archive:site.tar"')["site"].archive == str(tmp_path / "site.tar")


@pytest.mark.parametrize("typed", ["Slurm@23.02", "slurm-23.02", " slurm@V23.02 "])
def test_a_sources_targets_are_spelled_as_selectors_are(read, typed):
    assert read(f'{SITE}suite = "sid"'.replace("slurm@23.02", typed))["site"].series == {"slurm": "23.02"}


def test_saving_never_replaces_what_is_not_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        atomic_write(pipe, b"")
    assert pipe.is_fifo()


def test_a_source_travels_through_the_store_whole(read):
    source = read(f'{BASH}packages = ["bash"]')["bash-forky"]
    assert codec.unpack(codec.pack(source), Source) == source


def test_an_entry_changes_a_default_and_so_what_builds_on_it(read):
    before = read(f'{SITE}conda = "slurm"')
    after = read(
        f'{SITE}conda = "slurm"\n[[source]]\nname = "bookworm"\nmirror = "http://near/debian"\npackages = "jq"'
    )
    assert after["bookworm"].packages == (*before["bookworm"].packages, "jq")
    assert after["bookworm"].series == before["bookworm"].series
    assert after["site"].base.mirror == "http://near/debian"
    assert (after["site"].digest != before["site"].digest, after["forky"]) == (True, before["forky"])


def test_a_retired_source_is_not_offered_but_can_be_built_on(read):
    sources = read(f'{SITE}conda = "slurm"\n[[source]]\nname = "bookworm"\nretired = true')
    assert "bookworm" not in sources
    assert sources["site"].base.suite == "bookworm"


def test_a_subject_with_packages_gets_a_source_on_each_suite(read):
    sources = read(f'{BASH}packages = ["bash"]')
    assert [source.base.name for source in sources.values() if source.subjects] == list(SUITES)
    assert sources["bash-trixie"].subjects == (Subject("bash", "bash --version"),)
    assert [name for name in read(f'{BASH}sources = ["forky"]') if "bash" in name] == ["bash-forky"]
    assert [name for name in read(BASH) if "bash" in name] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[[source]]\nsuite = "sid"', '1: this source has no "name"'),
        ('[[source]]\nname = "../up"', '2: "../up" cannot name a source'),
        (SITE, "2: site has nothing to build from"),
        ('[[source]]\nname = "site"\nsuite = "sid"', '2: site has no "targets"'),
        (f'{SITE}suite = "sid"\n{SITE}', '6: two sources are called "site"'),
        (f'{SITE}suite = "sid"\nimage = "x"', '5: a source has one origin, and this has "suite" and "image"'),
        (f'{SITE}suit = "sid"', '4: unknown key "suit"; did you mean "suite"?'),
        (f'{SITE}base = "bokworm"', '4: there is no source "bokworm" to build on; did you mean "bookworm"?'),
        (f'{SITE}base = "site"', "4: site builds on site"),
        (f'{SITE}base = ""', '4: "base" is empty'),
        (f'{SITE}image = "--privileged"', '4: "--privileged" is not valid for "image"'),
        (f'{SITE}conda = ["other::slurm"]', '4: "other::slurm" is not valid for "conda"'),
        (f'{SITE}pypi = ["--index-url=x"]', '4: "--index-url=x" is not valid for "pypi"'),
        (f'{SITE}prefix = "/opt/../etc"', '4: "/opt/../etc" is not valid for "prefix"'),
        (f'{SITE}suite = "sid"\nmirror = "http://me:secret@near/"', '5: "http://…" is not valid for "mirror"'),
        (f'{SITE}mirror = "http://near/"', '4: a "mirror" belongs to a "suite"'),
        (f'{SITE}tree = "a"\ngit = "b"', '5: a source is built from a "tree" or from "git"'),
        (f'{SITE}tree = "a"\nref = "main"', '5: a "ref" belongs to a repository'),
        (f'{SITE}patches = ["a"]', '4: "patches" applies to source code'),
        (f'{SITE}tree = "a"\nconfigure = "\'"', '5: "configure" cannot be split'),
        (f'{SITE}tree = "a"\nconfigure = "--prefix=/opt/a"', "5: crossver must know where the code is installed"),
        (f'{SITE}git = "https://me:secret@near/a"', '4: the URL in "git" holds a user or a password'),
        (f'{SITE}files = ["x"]', '4: "files" are only there while "setup" runs'),
        (f'{SITE}files = ["a/x", "b/x"]\nsetup = ":"', '4: two of "files" are called "x"'),
        ('[[source]]\nname = "a"\npypi = "x"\ntargets = "bash"', '4: "bash" is not built in'),
        ('[[source]]\nname = "a"\npypi = "x"\ntargets = "gnu@9.."', '4: "gnu@9.." names no series'),
        ('[[source]]\nname = "a"\npypi = "x"\ntargets = ["gnu@8", "gnu@9"]', "4: an image holds one version of gnu"),
        ('[[subject]]\nname = "gnu"', '2: the name "gnu" is built in'),
        ('[[subject]]\nname = "bash"', '1: bash has no "version"'),
        (f'{BASH}sources = ["sid"]', '4: there is no source "sid" to build on'),
    ],
)
def test_a_fault_names_its_line_and_cause(read, settings, text, expected):
    with pytest.raises(InputError) as raised:
        read(text)
    assert str(raised.value).removeprefix(f"{settings.config}:").startswith(expected)


@pytest.mark.parametrize("before", [b"", b"# mine", b"# mine\r[notify]\r", b"\xef\xbb\xbf[notify]\r\n# mine\r\n"])
def test_adding_a_source_keeps_the_file_and_the_users_text(settings, before):
    settings.config.write_bytes(before)
    settings.config.chmod(0o640)
    setup = 'echo "it\'s" \\\n[[source]]\té'
    add_source(settings, {"name": "site", "setup": setup, "targets": ("gnu@9.1",)})
    assert settings.config.read_bytes().startswith(before)
    assert (sources_of(settings)[-1].setup, settings.config.stat().st_mode & 0o777) == (setup, 0o640)


def test_a_source_cannot_be_added_twice_nor_with_a_fault(settings):
    with pytest.raises(InputError, match="there is a source trixie already"):
        with_source(settings, {"name": "trixie", "suite": "sid"})
    with pytest.raises(InputError, match=r'^"-x" is not valid for "suite"'):
        with_source(settings, {"name": "site", "suite": "-x"})
    assert not settings.config.exists()


def test_a_file_that_lists_its_sources_inline_is_not_called_invalid(settings):
    settings.config.write_text('source = [{name = "one", conda = ["coreutils=9.1"], targets = ["gnu@9.1"]}]\n')
    with pytest.raises(InputError, match="lists its sources inline"):
        with_source(settings, {"name": "site", "suite": "sid"})
