"""What the images of the default sources hold, seen from a sandbox where that matters."""

import os
import re
import stat
import threading
from collections.abc import Callable
from pathlib import Path

import pytest

from crossver.domain.reproducers.model import User
from crossver.domain.targets.model import COREUTILS, SLURM
from crossver.domain.targets.sources import DEFAULT_SOURCES, SUITES
from crossver_workers.id_mapping import COUNT, id_range
from crossver_workers.sandbox.interface import File, SandboxSpec

pytestmark = pytest.mark.real

EXPECTED = [target for source in DEFAULT_SOURCES for target in source.expected]
FROM_SUITES = [target for target in EXPECTED if target.source in SUITES]
ENV = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
FROM_OTHER_PACKAGES = {"hostname", "kill", "uptime", "more"}


def each(subject=None):
    chosen = [target for target in FROM_SUITES if subject in (None, target.subject)]
    return pytest.mark.parametrize("target", chosen, ids=str, indirect=True)


on_every_image = pytest.mark.parametrize("target", EXPECTED, ids=str, indirect=True)


@pytest.fixture
def target(request, roots):
    expected = request.param
    return next(t for t in roots if (t.implementation, t.source) == (expected.implementation, expected.source))


@pytest.fixture
def run(sandbox, roots, target) -> Callable[..., str]:
    def run(script: str, *arguments: str) -> str:
        files = (File("/case/script", script.encode(), 0o755, User.TESTER),)
        argv = ("/bin/sh", "-c", '/case/script "$@" 2>&1', "sh", *arguments)
        return sandbox.run(
            SandboxSpec(roots[target], argv, User.TESTER, 120, ENV, files), threading.Event()
        ).stdout.decode()

    return run


@pytest.fixture(scope="module")
def offered(sandbox, roots):
    """By implementation and source, what each says that it has. Asked of the untouched roots, not of the recipe."""
    questions = {
        "gnu": "dpkg-query -L coreutils | sed -En 's,^(/usr)?/s?bin/,,p'",
        "uutils": "coreutils --help | sed '1,/Currently defined/d'",
        "busybox": "busybox --list",
    }
    plain = {target.source: root for target, root in roots.items() if target.subject == SLURM}

    def ask(target):
        plan = SandboxSpec(
            plain[target.source], ("/bin/sh", "-c", questions[target.implementation]), User.TESTER, 60, ENV
        )
        return set(re.findall(r"[^\s,]+", sandbox.run(plan, threading.Event()).stdout.decode()))

    return {target: ask(target) for target in roots if target.subject == COREUTILS and target.source in SUITES}


@pytest.mark.smoke
def test_every_default_target_is_there_with_a_root_of_its_own(roots):
    assert {(t.implementation, t.source) for t in roots} == {(t.implementation, t.source) for t in EXPECTED}
    assert len(set(roots.values())) == len(EXPECTED) >= len(FROM_SUITES) == 15


@each()
@pytest.mark.smoke
def test_a_version_is_that_of_the_installed_package(default_images, target):
    package = {"slurm": "slurmctld", "gnu": "coreutils", "uutils": "rust-coreutils", "busybox": "busybox"}
    image = next(built.image for built in default_images if built.image.source == target.source)
    assert re.match(
        rf"(\d+:|.*really)?{re.escape(str(target.version))}[-+~]", image.packages[package[target.implementation]]
    )


@each(COREUTILS)
def test_every_coreutils_name_is_the_targets_tool_or_is_not_found(run, target, offered):
    names = FROM_OTHER_PACKAGES.union(*(has for other, has in offered.items() if other.implementation != "busybox"))
    assert {"[", "chroot", "md5sum.textutils", "hashsum"} < names

    survey = run(Path(__file__).with_name("survey.sh").read_text(), *sorted(names))

    rows = [line.split() for line in survey.splitlines()]
    assert [row for row in rows if row[2:] != [target.implementation]] == []
    own = names & offered[target]
    assert {name for name, _, _ in rows} == own
    assert len(own) > 70
    assert {f"{folder}/{name}" for name in own for folder in ("/bin", "/usr/bin")} <= {path for _, path, _ in rows}


@each(COREUTILS)
def test_no_other_implementation_can_be_called_by_its_own_name(run, target):
    found = run(
        "#!/bin/sh\n"
        "for path in /bin/busybox /usr/bin/busybox /usr/bin/coreutils /usr/lib/cargo/bin/coreutils/ls; do\n"
        "  if [ -e $path ]; then echo ${path##*/}; fi\n"
        "done"
    )
    own = {"gnu": set(), "uutils": {"coreutils", "ls"}, "busybox": {"busybox"}}
    assert set(found.split()) == own[target.implementation]


@each(COREUTILS)
def test_the_shell_grep_and_sed_stay_the_images(run):
    said = run(
        '#!/bin/sh\nreadlink /bin/sh; env grep --version; env sed --version; bash -c "echo bash \\$BASH_VERSINFO"'
    )
    assert re.match(r"dash\ngrep \(GNU grep\).*\nsed \(GNU sed\).*\nbash \d+\n$", said, re.DOTALL)


@each(COREUTILS)
def test_a_tool_calls_itself_by_its_name(run):
    assert re.fullmatch(r"cat: .*missing.*No such file or directory.*\n", run("#!/bin/sh\ncat missing"))


@each()
def test_env_works_in_a_shebang(run):
    assert run('#!/usr/bin/env bash\necho "${BASH##*/} ran $0"') == "bash ran /case/script\n"


@each()
def test_tester_has_a_name_a_home_and_utf8(run):
    said = run("#!/bin/bash\nid -un; id -gn; id -u; id -g; echo ~tester; locale charmap; word=né; echo ${#word}")
    assert said.split() == ["tester", "tester", "1000", "1000", "/case", "UTF-8", "2"]


@on_every_image
def test_time_zones_are_known_by_their_new_and_old_names_and_utc_is_the_default(run):
    # This asks about the present, because old uutils misread a date that is given to them.
    said = run("#!/bin/sh\nTZ=Europe/Zurich date +%z; TZ=US/Eastern date +%z; date +%z")
    assert re.fullmatch(r"\+0[12]00\n-0[45]00\n\+0000\n", said)


@on_every_image
def test_american_english_is_there_and_is_not_the_default(run, target):
    said = run(
        "#!/bin/bash\ntouch B a; echo [aB]; sort <<<$'a\\nB' | xargs\n"
        "export LC_ALL=en_US.UTF-8; echo [aB]; locale charmap; sort <<<$'B\\na' | xargs"
    )
    *shown, sorted_by_locale = said.splitlines()
    assert shown == ["B a", "B a", "a B", "UTF-8"]
    # Whether the others' sort heeds the locale is a question for the catalogue.
    assert sorted_by_locale == "a B" or target.implementation != "gnu"


@on_every_image
def test_the_everyday_programs_are_there(run):
    said = run(
        "#!/bin/sh\n"
        "for packer in gzip bzip2 xz; do echo $packer | $packer | $packer -d; done\n"
        "script -qec 'test -t 1 && echo terminal' /dev/null\n"
        "mount | grep -o ' on /case '\n"
        "for name in awk cmp column diff find hexdump rev tar time xargs; do which $name >/dev/null || echo $name; done"
    )
    assert said.split() == ["gzip", "bzip2", "xz", "terminal", "on", "/case"]


@each(SLURM)
def test_slurm_has_the_ordinary_tools(run):
    said = run("#!/bin/sh\nls --version; hostname --version; env kill --version; gcc --version")
    assert re.match(r"ls \(GNU coreutils\).*\nhostname \d.*\nkill from procps.*\ngcc ", said, re.DOTALL)


def test_no_root_holds_a_munge_key(roots):
    assert [key for root in roots.values() for key in root.glob("etc/munge/*")] == []


def test_the_range_owns_every_file_and_none_hands_out_its_ids(roots):
    ids = id_range()
    for root in roots.values():
        for folder, folders, files in os.walk(root):
            for name in (".", *folders, *files):
                path = f"{folder}/{name}"
                found = os.lstat(path)
                assert 0 <= found.st_uid - ids.uid < COUNT, path
                assert 0 <= found.st_gid - ids.gid < COUNT, path
                assert not (stat.S_ISREG(found.st_mode) and found.st_mode & (stat.S_ISUID | stat.S_ISGID)), path
