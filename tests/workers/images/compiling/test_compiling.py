"""Builds from trees and repositories, with a real compiler. `make bench-builds` builds Slurm and GNU coreutils."""

import io
import shlex
import shutil
import subprocess
import tarfile

import pytest

from crossver.domain.targets.sources import BUILD_PREFIX
from tests.support.histories import line, write_history
from tests.workers.images.compiling.programs import MAKEFILE, SUBJECT, greetings, home, program, write_tree

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("default_images")]

ODD = "-a b:c $(touch made) 'd\" é*"
PATCH = '--- a/greet.c\n+++ b/greet.c\n@@ -1,2 +1,3 @@\n #include <stdio.h>\n+#define END "!"\n int main(int count, char **words) {\n'  # noqa: E501


def test_a_folder_is_built_with_its_patch_and_arguments_and_again_when_it_changes(tmp_path):
    crossver, tree = home(tmp_path), write_tree(tmp_path / ODD, program("WORD END"))
    (tmp_path / f"{ODD}.patch").write_text(PATCH)
    flags = shlex.quote("FLAGS=-DWORD='\"two words\"'")

    crossver("targets", "add", "mine", f"--tree={ODD}", f"--patch={ODD}.patch", "--configure", flags)

    assert greetings(crossver) == [("greet@1.0", "two words!\n")]
    assert sorted(path.name for path in tree.iterdir()) == ["Makefile", "greet.c"]
    crossver("run", crossver.write("kept.sh", "greet", 'subject = "greet"'))
    for greeting, printed, stale in [('WORD "," END', "two words,!\n", True), ("WORD END", "two words!\n", False)]:
        write_tree(tree, program(greeting))
        assert greetings(crossver) == [("greet@1.0", printed)]
        assert [cell["stale"] for cell in crossver.json("show", "kept", code=3 * stale)["cells"]] == [stale]
    write_tree(tree, program("no_such_name"))
    [gap] = crossver.json("ask", "greet", "--on", "greet", code=3)["gaps"]
    assert "no_such_name" in gap["reason"]


@pytest.mark.parametrize("form", ["bztar", "zip"])
def test_an_archive_with_a_configure_script_is_built(tmp_path, form):
    configure = '#!/bin/sh\n{ echo "PREFIX=${1#--prefix=}"; cat Makefile.in; } >Makefile\n'
    files = program()
    write_tree(tmp_path / "code" / ODD, {"Makefile.in": files.pop("Makefile"), "configure": configure, **files})
    archive = shutil.make_archive(str(tmp_path / ODD), form, tmp_path / "code")
    crossver = home(tmp_path)

    crossver("targets", "add", "mine", "--tree", archive)

    assert greetings(crossver) == [("greet@1.0", "hello\n")]


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (program("no_such_name"), "greet.c:3:36: error: ‘no_such_name’ undeclared"),
        ({"README": ""}, "has no configure, configure.ac, Cargo.toml or Makefile"),
        ({"Makefile": "install:\n\tmkdir -p $(PREFIX)/bin\n"}, "installs no Slurm or coreutils"),
    ],
)
def test_a_failed_build_names_its_cause_and_publishes_nothing(tmp_path, files, said):
    crossver = home(tmp_path)

    failed = crossver("targets", "add", "mine", "--tree", write_tree(tmp_path / "code", files), code=3)

    assert said in "".join(failed.stderr.partition("mine")[1:])
    assert (tmp_path / "home/crossver.toml").read_text() == SUBJECT
    assert not [each for each in crossver.json("targets", "list")["targets"] if each["source"] == "mine"]


def test_an_archive_cannot_write_outside_its_build(tmp_path):
    (outside := tmp_path / "outside").mkdir()
    outside.chmod(0o777)
    with tarfile.open(tmp_path / "code.tar", "w") as tar:
        link = tarfile.TarInfo("link")
        link.type, link.linkname = tarfile.SYMTYPE, str(outside)
        tar.addfile(link)
        for name in ("link/through", f"{outside}/absolute", f"{'../' * 20}{outside}/climbing"):
            tar.addfile(tarfile.TarInfo(name), io.BytesIO())

    failed = home(tmp_path)("targets", "add", "mine", "--tree", "code.tar", code=3)

    assert "names files outside itself" in failed.stderr
    assert list(outside.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        # A cell chooses its cgroup plugin by looking for this text in slurmd.
        ("slurmd", 'unset HWLOC_SYNTHETIC; exec {real} "$@" # cgroup/v1', "It needs hwloc"),
        ("slurmctld", '[ "$1" = -V ] && exec {real} -V; echo "fatal: why" >&2', "does not boot:\n  fatal: why"),
    ],
)
def test_a_slurm_that_would_give_wrong_answers_is_not_published(tmp_path, name, text, said):
    """The tree installs scripts in front of the base's daemons, since compiling a Slurm takes minutes."""
    texts = {"slurmctld": 'exec {real} "$@"', name: text}
    files = {f"sbin/{each}": f"#!/bin/sh\n{texts[each].format(real=f'/usr/sbin/{each}')}\n" for each in texts}
    tree = write_tree(tmp_path / "code", {"Makefile": "all:\ninstall:\n\tinstall -Dt $(PREFIX)/sbin sbin/*\n", **files})

    assert said in home(tmp_path)("targets", "add", "mine", "--tree", tree, code=3).stderr


def test_commits_that_print_one_version_are_targets_and_a_source_follows_its_branch(tmp_path):
    odd = "$(id);`é`'\"&"
    history = line(["first", odd, "third"])
    repository = write_history(tmp_path / ODD, history, lambda name: program(f'"{list(history).index(name)}"'))

    def git(*words):
        return subprocess.run(["git", "-C", repository, *words], check=True, capture_output=True, text=True).stdout

    ids = [git("rev-parse", f"main~{back}")[:7] for back in (2, 1, 0)]
    names = [f"greet@1.0.r{count}.g{id}" for count, id in enumerate(ids, 1)]
    git("branch", "followed", "first")
    crossver = home(tmp_path)
    crossver("targets", "add", "a-tag", "--git", repository.as_uri(), "--ref", odd)
    crossver("targets", "add", "branch", "--git", repository, "--ref", "followed")
    assert greetings(crossver) == [(names[0], "0\n"), (names[1], "1\n")]

    git("branch", "--force", "followed", "third")

    assert greetings(crossver) == [(names[1], "1\n"), (names[2], "2\n")]
    assert greetings(crossver, "greet>1.0.r2") == [(names[2], "2\n")]


def test_a_machine_that_lacks_the_code_says_so(tmp_path):
    crossver = home(tmp_path, '[[source]]\nname = "mine"\ntree = "elsewhere.tar"\ntargets = "greet"\n')

    [gap] = crossver.json("ask", "greet", "--on", "greet", code=3)["gaps"]

    assert f"lacks {tmp_path}/home/elsewhere.tar" in gap["reason"]
    assert "crossver targets export" in gap["reason"]


@pytest.mark.parametrize("command", [":", "touch greet.c"])
def test_the_kept_results_of_configure_hide_no_edit(tmp_path, command):
    configure = f'#!/bin/sh\n{command}\necho "#define END \\"$(cat END)\\"" >end.h\ncp Makefile.in Makefile\n'
    crossver = home(tmp_path, '[[source]]\nname = "mine"\ntree = "../code"\ntargets = "greet"\n')
    fixed = {"configure.ac": "", "configure": configure}
    makefile = f"PREFIX={BUILD_PREFIX}\nFLAGS=-include end.h\n{MAKEFILE}"

    for word, end in ["a.", "b.", "b!"]:
        code = program(f'"{word}" END')["greet.c"]
        write_tree(tmp_path / "code", {**fixed, "Makefile.in": makefile, "greet.c": code, "END": end})
        assert greetings(crossver) == [("greet@1.0", f"{word}{end}\n")]
