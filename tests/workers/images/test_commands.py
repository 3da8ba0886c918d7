"""The `targets` commands, on sources that build in a moment."""

import os
from pathlib import Path

import pytest

from crossver.config import sources_of
from crossver.settings import read_settings
from tests.support.commands import Crossver
from tests.workers.images.archives import busybox_image
from tests.workers.images.rolling import NO_DEFAULTS

pytestmark = pytest.mark.real


@pytest.fixture
def site(tmp_path, default_images):
    busybox_image(tmp_path / "tiny.tar", default_images)
    (tmp_path / "site").mkdir()
    (config := tmp_path / "site/own.toml").write_text(NO_DEFAULTS)
    site = Crossver(tmp_path / "site", CROSSVER_CACHE=str(tmp_path / "cache"), CROSSVER_CONFIG=str(config))
    yield site
    # An ordinary user's pytest could not delete what the range owns.
    if os.geteuid():
        config.write_text(NO_DEFAULTS)
        site("targets", "gc", "--grace", "0")


def declare(site, *names):
    with open(site.env["CROSSVER_CONFIG"], "a") as config:
        for name in names:
            config.write(f'[[source]]\nname = "{name}"\nimage = "oci-archive:../tiny.tar"\ntargets = "busybox"\n')


def built(site):
    return sorted(path.parent.name[:-13] for path in site.folder.parent.glob("cache/*/*/[0-9]*"))


def test_a_back_fill_that_was_missed_is_made_up_and_a_plain_build_respects_what_a_run_left_out(site):
    declare(site, "first", "spared")
    site("targets", "build")
    site("run", site.write("kept.sh", "ls"), "--on", "busybox+first")
    declare(site, "later")
    site("ask", "true", "--on", "busybox+later")

    site("targets", "build")
    assert sorted(cell["source"] for cell in site.json("show", "kept")["cells"]) == ["first", "later"]
    assert "back-filling" not in site("targets", "build").stderr
    assert "back-filling 1 kept reproducer on busybox" in site("targets", "build", "spared").stderr


def test_a_build_fails_on_a_damaged_file_where_a_run_warns_and_a_name_may_be_both_source_and_selector(site):
    declare(site, "busybox", "other")
    site("targets", "build", "busybox")
    assert built(site) == ["busybox", "other"]
    os.truncate(site.folder.parent / "tiny.tar", 1000)

    assert "cannot build other" in site("targets", "build", "other", code=3).stderr
    assert "its old image is used: cannot build other" in site("ask", "true", "--on", "busybox+other").stderr


def test_a_script_is_given_as_a_file_and_its_folder_may_hold_the_home(site):
    (site.folder / "build.sh").write_text("true")
    add = "targets", "add", "own", "--image", "oci-archive:../tiny.tar"
    assert "--file build.sh --setup 'sh -e ./build.sh'" in site(*add, "--setup", "build.sh", code=2).stderr

    site(*add, "--file", ".", "--setup", "sh site/build.sh")
    site("ask", "true", "--on", "busybox+own")
    assert built(site) == ["own"]
    (site.folder / "build.sh").write_text("true # edited")
    site("targets", "build")
    assert built(site) == ["own", "own"]


def test_images_are_listed_and_collected_where_no_sandbox_works(site):
    declare(site, "tiny")
    site("targets", "build")
    bare = Crossver(site.folder)
    bare.env = site.env | {"PATH": str(Path(site.program).parent)}

    assert "no sandbox works here" in bare("targets", "build", code=4).stderr
    assert [each["target"] for each in bare.json("targets", "list")["targets"]] == ["busybox@1.35.0"]
    assert "busybox" in bare("targets", "available", "busybox").stdout
    assert bare("targets", "gc").stdout == "nothing to remove\n"


def test_a_mirror_amends_a_default_source_and_an_origin_replaces_it(tmp_path):
    settings = read_settings({"CROSSVER_HOME": str(tmp_path)})

    def trixie(keys):
        settings.config.write_text(f'[[source]]\nname = "trixie"\n{keys}')
        return next(source for source in sources_of(settings) if source.name == "trixie")

    default, amended = trixie(""), trixie(mirror := 'mirror = "http://near/debian"\n')
    replaced = trixie(f'{mirror}suite = "trixie"\ntargets = "gnu"')
    assert (amended.mirror, amended.packages, amended.series) == (replaced.mirror, default.packages, default.series)
    assert (replaced.mirror, replaced.packages, list(replaced.series)) == ("http://near/debian", (), ["gnu"])
