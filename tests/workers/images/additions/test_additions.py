"""Real builds of each kind of addition, on a default image or on a tiny one, and cells on what they make."""

import os
import re
import subprocess
import tempfile
import threading
from dataclasses import replace
from pathlib import Path

import pytest

from crossver.domain.errors import BuildError
from crossver.domain.outcomes.observations import Job as SlurmJob
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import ClusterSpec, Include, Script
from crossver.domain.targets.sources import DEFAULT_BASE, DEFAULT_SOURCES, Source, Subject
from crossver_workers import subjects
from crossver_workers.image_probe import probe_in
from crossver_workers.images.backends.folder.storage import FolderStorage
from crossver_workers.images.backends.storage import BuildContext
from tests.workers.images import archives

pytestmark = pytest.mark.real

BASE = next(source for source in DEFAULT_SOURCES if source.name == DEFAULT_BASE)
PASSWORD = "correct-horse-4"
TOOL = Subject("tool", "tool --version")

PLUGIN = b"""
#include <slurm/spank.h>
#include <stdio.h>
SPANK_PLUGIN(told, 1)
int slurm_spank_local_user_init(spank_t spank, int count, char **words) {
    fprintf(stderr, "compiled for micro %d\\n", SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
    return 0;
}
"""


@pytest.fixture(scope="module")
def base(default_images):
    return next(built for built in default_images if built.image.source == DEFAULT_BASE)


@pytest.fixture(scope="module")
def make(sandbox, base):
    """Builds anew each time, beside the default images, since a hard link cannot leave their file system."""
    storage, folders = FolderStorage(), []
    with tempfile.TemporaryDirectory(dir=base.path.parents[2]) as home, open(os.devnull) as lock:

        def make(source, under=None):
            folders.append(Path(tempfile.mkdtemp(dir=home)))
            log, probe = folders[-1].with_suffix(".log"), probe_in(sandbox)
            under = under or (base if source.base else None)
            return storage.build(
                BuildContext(
                    source, under, folders[-1], lock.fileno(), log, probe, print, threading.Event(), Path(home)
                )
            )

        yield make
        for folder in folders:
            storage.clear(folder, lock.fileno())


@pytest.fixture(scope="module")
def cell(sandbox):
    def cell(built, implementation, body, **header):
        target = built.image.target(implementation)
        script, root = Script(body.encode(), target.subject, **header), built.root_of(target)
        return subjects.measure(sandbox, root, target, script, {}, setup_timeout=120, stop=threading.Event())

    return cell


@pytest.fixture(scope="module")
def says(cell):
    def says(built, implementation, body, **header):
        seen = cell(built, implementation, body, **header)
        return (seen.stdout + seen.stderr).decode()

    return says


@pytest.fixture
def tiny(tmp_path, default_images):
    def tiny(*layers, env=(archives.PATH,), **keys):
        path = archives.busybox_image(tmp_path / "image.tar", default_images, *layers, env=env)
        return Source("tiny", image=f"oci-archive:{path}", **keys)

    return tiny


def names(built):
    return list(map(str, built.image.targets))


def tool(path, version):
    return archives.file(path, f"#!/bin/sh\necho tool {version}\n", 0o755)


def state_of(root):
    """All but what a hard link changes: a file's count of links, and its ctime."""
    listing = ["find", root, "-printf", r"%P %y %m %U %G %s %T@ %l\n"]
    return sorted(subprocess.run(listing, capture_output=True, check=False).stdout.splitlines())


@pytest.mark.smoke
def test_a_target_runs_from_an_archive_of_little_more_than_busybox(make, tiny, says):
    built = make(tiny())

    assert names(built) == ["busybox@1.35.0"]
    assert built.image.packages == {}
    assert says(built, "busybox", "id -un; /usr/bin/env ls /missing") == (
        "tester\nls: /missing: No such file or directory\n"
    )
    assert says(built, "busybox", "id -un; cat /by", setup="id -un >/by") == "tester\nroot\n"


def test_busybox_needs_no_links_but_the_shell(make, default_images, tmp_path, says):
    kept = [each for each in archives.busybox_layer(default_images) if each[0].linkname != "busybox"]
    path = archives.oci_archive(tmp_path / "bare.tar", [*kept, archives.symlink("bin/sh", "busybox")])
    assert says(make(Source("bare", image=f"oci-archive:{path}")), "busybox", "seq 2") == "1\n2\n"


def test_the_images_path_and_variables_lead_to_its_targets(make, tiny, says):
    layer = [tool("site/run/tool", "v2.10-rc1, of 2020"), archives.file("etc/passwd", "ubuntu:x:1000:1000::/:/bin/sh")]
    built = make(tiny(layer, env=("PATH=/site/run:/bin", "SITE=it's $(ours)", "HOME=/root"), subjects=(TOOL,)))

    assert names(built) == ["busybox@1.35.0", "tool@2.10-rc1"]
    assert says(built, "tool", 'command -v tool; echo "$SITE" $HOME; id -un') == (
        "/site/run/tool\nit's $(ours) /case\ntester\n"
    )


@pytest.mark.parametrize(
    ("layer", "keys", "told"),
    [
        ([archives.file("bin/.wh.sh")], {}, "needs a /bin/sh"),
        ([], {"packages": ("jq",)}, "no apt-get, dnf, microdnf, yum, apk or zypper to install jq"),
        ([], {"series": {"gnu": "9"}}, "holds no gnu"),
        ([], {"series": {"tool": "?"}, "subjects": (TOOL,)}, "`tool --version` failed.*not found"),
        ([], {"prefix": "/opt/slrum"}, "prefix /opt/slrum has no bin"),
        ([], {"setup": "seq 30; echo why >/dev/stderr; false; echo on"}, r"setup failed:\n  20\n.*  30\n  why\nThe"),
        ([], {"files": ("/no/such/file",), "setup": ":"}, "/no/such/file is not a file"),
        (
            [archives.file("bin/slurmctld", "#!/bin/sh\necho slurm 23.02.7", 0o755)],
            {},
            "cannot run a cluster without slurmd, .*munged, .*/bin/bash, iproute2's ip",
        ),
    ],
    ids=["sh", "manager", "gnu", "subject", "prefix", "setup", "files", "slurm"],
)
def test_a_missing_need_is_named(make, tiny, layer, keys, told):
    with pytest.raises(BuildError, match=f"(?s){told}"):
        make(tiny(layer, **keys))


def test_setup_installs_its_files_under_a_prefix_that_comes_first(make, tiny, says, tmp_path):
    (tmp_path / "src").mkdir(mode=0o700)
    (tmp_path / "src/tool").write_text("#!/bin/sh\necho tool 2.0\n")
    setup = "mkdir -p /opt/site/bin; cp src/tool /opt/site/bin; chmod +x /opt/site/bin/tool; pwd >/was"
    keys = {"files": (str(tmp_path / "src"),), "setup": setup, "prefix": "/opt/site", "subjects": (TOOL,)}
    source = tiny([tool("bin/tool", "1.0")], series={"tool": "?"}, **keys)

    built, again = make(source), make(source)
    (tmp_path / "src/README").write_text("new")
    other = make(source)

    assert names(built) == ["tool@2.0"]
    assert says(built, "tool", 'tool; test -e "$(cat /was)" || echo removed') == "tool 2.0\nremoved\n"
    assert built.image == again.image
    assert other.image.digest != built.image.digest


def test_an_images_digest_follows_its_origins_content(make, tiny):
    first, second = (make(tiny([archives.file("note", text)])).image for text in ("a", "b"))
    assert first.digest != second.digest


def test_a_source_on_a_base_holds_only_what_it_changed(make, tiny):
    under = tiny([tool("bin/tool", "1.0")], subjects=(TOOL,))
    built = make(under)
    source = Source("on", base=under, subjects=(TOOL,))

    assert names(make(replace(source, setup="echo '# patched' >>/bin/tool"), built)) == ["tool@1.0"]
    with pytest.raises(BuildError, match=r"changes none of the targets of tiny \(busybox, tool\)"):
        make(replace(source, setup=": >/unrelated"), built)


def test_a_links_way_out_of_the_image_is_not_followed(make, tiny, tmp_path):
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        places = ("dev", "proc", ".crossver-lent", "etc/resolv.conf", "etc/hosts")
        layer = [archives.symlink(place, f"{name}/{place[-3:]}" if "/" in place else name) for place in places]
        make(tiny(layer, setup=":"))
        assert os.listdir(name) == []


def test_gnu_is_laid_out_beside_a_busybox_that_is_the_shell(make, tiny, base, says):
    cat = archives.file("usr/local/bin/cat", (base.whole / "bin/cat").read_bytes(), 0o755)
    ls = archives.file("usr/local/bin/ls", "#!/bin/sh\necho 'ls (GNU coreutils) 9.1'", 0o755)
    built = make(tiny([cat, ls]))

    script = "for p in cat /bin/cat; do $p --help 2>&1 | grep -c GNU; done; command -v seq"
    assert re.fullmatch(r"([1-9])\n\1\n", says(built, "gnu", script))
    assert says(built, "busybox", script) == "0\n0\n/usr/bin/seq\n"


def test_uutils_as_the_systems_ls_is_found_beside_a_renamed_gnu(make, says):
    """As Ubuntu 25.10 has them."""
    setup = "for n in ls cat; do mv /bin/$n /bin/gnu$n; ln -s coreutils /bin/$n; done; echo >>/bin/coreutils"
    built = make(Source("oxidised", base=BASE, setup=f"{setup}; touch /bin/gnuls"))

    assert names(built) == ["gnu@9.1", "uutils@0.0.17"]
    assert says(built, "gnu", "cat --version | sed 1q") == "cat (GNU coreutils) 9.1\n"
    assert says(built, "uutils", "cat --version; command -v gnuls gnucat") == "cat 0.0.17\n"


def test_bash_is_a_subject_on_a_default_base(make, says):
    built = make(Source("bash", base=BASE, series={"bash": "?"}, subjects=(Subject("bash", "bash --version"),)))
    assert [says(built, "bash", 'echo -n "bash@${BASH_VERSION%%(*}"')] == names(built)


@pytest.fixture(scope="module")
def conda_gnu(make):
    source = Source("conda-gnu", base=BASE, conda=("coreutils=9.3",))
    return source, make(source)


def test_every_coreutils_name_is_condas_and_does_not_show_it(conda_gnu, base, says):
    built = conda_gnu[1]
    versions = 'for p in {,/bin/,/usr/bin/}{ls,cp,md5sum,chroot}; do env "$p" --version | sed "s/.* //;q"; done'
    alike = "env | sort; command -v ls; ls /missing; /bin/cat /missing; stdbuf -oL true"

    assert names(built) == ["gnu@9.3"]
    assert built.image.packages["conda:coreutils"].startswith("9.3-")
    assert says(built, "gnu", f"{versions}; command -v md5sum.textutils busybox").split() == ["9.3"] * 12
    assert says(built, "gnu", alike) == says(base, "gnu", alike)


def test_an_image_shares_its_bases_files_and_holds_nothing_of_this_machine(conda_gnu, base):
    built = conda_gnu[1]
    assert (built.roots["gnu"] / "usr/bin/bash").samefile(base.whole / "usr/bin/bash")
    assert sorted(os.listdir(built.path)) == ["environment.json", "gnu", "root"]
    search = ["grep", "-rlF", str(built.path), built.whole / "opt"]
    assert subprocess.run(search, capture_output=True).stdout == b""


def test_a_conda_package_that_is_not_there_is_named(make):
    with pytest.raises(BuildError, match=r"(?s)conda packages cannot be installed.*coreutils.*0\.1"):
        make(Source("none", base=BASE, conda=("coreutils=0.1",)))


def deb_in(folder, version):
    (folder / "tree/DEBIAN").mkdir(parents=True, mode=0o755)
    (folder / "tree/DEBIAN/control").write_text(
        f"Package: tool\nVersion: {version}\nArchitecture: all\nDepends: tree\nMaintainer: me\nDescription: a tool\n"
    )
    starts = "/usr/sbin/policy-rc.d tool start || echo $? >/policy"
    for name, text in {"DEBIAN/postinst": starts, "usr/bin/tool": f"echo tool {version}"}.items():
        (folder / "tree" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "tree" / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / "tree" / name).chmod(0o755)
    subprocess.run(["dpkg-deb", "--root-owner-group", "--build", folder / "tree", folder / "tool.deb"], check=True)
    return str(folder)


@pytest.fixture(scope="module")
def layered(make, conda_gnu, tmp_path_factory):
    """Packages, debs and PyPI on conda's GNU, while this machine's settings hold a password."""
    source, under = conda_gnu
    folder, before = tmp_path_factory.mktemp("debs"), state_of(under.whole)
    (folder / "apt.conf").write_text(f'Acquire::http::Proxy::unused.invalid "http://me:{PASSWORD}@127.0.0.1:9";\n')
    source = Source(
        "layered",
        base=source,
        packages=("jq",),
        debs=deb_in(folder, "3.1"),
        pypi=("cowsay==6.1",),
        series={"gnu": "9.3", "tool": "?", "cowsay": "?"},
        subjects=(TOOL, Subject("cowsay", "cowsay --version")),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("APT_CONFIG", str(folder / "apt.conf"))
        return make(source, under), before, state_of(under.whole)


def test_packages_keep_what_the_base_set_up(layered, says):
    assert says(layered[0], "gnu", "echo 1 | jq .+1; ls --version | sed 1q") == "2\nls (GNU coreutils) 9.3\n"


def test_debs_come_with_their_dependencies_and_start_no_service(layered, says):
    script = "tool; command -v tree; cat /policy; test -e /usr/sbin/policy-rc.d"
    assert says(layered[0], "tool", script) == "tool 3.1\n/usr/bin/tree\n101\n"
    assert layered[0].image.packages["tool"] == "3.1"


def test_a_pypi_packages_scripts_and_its_python_are_on_path(layered, says):
    assert "cowsay@6.1" in names(layered[0])
    assert layered[0].image.packages["pypi:cowsay"] == "6.1"
    assert says(layered[0], "cowsay", "cowsay -t moo | grep -c moo; python3 -c 'import cowsay'") == "1\n"


def test_a_base_is_as_it_was_after_programs_ran_on_it(layered):
    _, before, after = layered
    assert len(before) > 5000
    assert after == before


def test_this_machines_settings_do_not_stay(layered):
    built = layered[0]
    search = ["grep", "-rlsF", PASSWORD, built.whole / "etc", built.whole / "var", built.whole / "root"]
    assert subprocess.run(search, capture_output=True).stdout == b""
    assert (built.whole / "etc/resolv.conf").read_text() == ""
    assert not [*built.path.glob("lent"), *built.whole.glob(".crossver*")]


def test_slurm_runs_a_job_and_a_plugin_from_a_layout_that_is_not_debians(make, cell, says):
    purge = "dpkg --purge $(dpkg-query -W -f '${Package}\\n' | grep -E 'slurm|munge')"
    built = make(Source("conda-slurm", base=BASE, conda=("slurm=22.05.9",), setup=purge))

    seen = cell(
        built,
        "slurm",
        "srun hostname",
        setup="gcc -shared -fPIC -o told.so told.c -lslurm",
        includes=(Include("told.c", PLUGIN, executable=False),),
        slurm=ClusterSpec(plugstack=("required /case/told.so",)),
    )

    assert names(built) == ["slurm@22.05.9"]
    entries = [name for name in built.image.packages if re.search("slurm|munge", name)]
    assert entries == ["conda:munge", "conda:slurm", "lacks:slurm"]
    assert "munge" in built.image.packages["lacks:slurm"].split()
    assert not (built.whole / "usr/sbin/slurmctld").exists()
    assert (seen.status, seen.stdout, seen.stderr) == (Status.COMPLETED, b"n1\n", b"compiled for micro 9\n")
    assert seen.cluster.jobs == (SlurmJob("COMPLETED", 0, 0, 0),)
