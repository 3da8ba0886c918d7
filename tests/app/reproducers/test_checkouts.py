"""What `checkout` takes from the folder around a script."""

import os
import subprocess

import pytest

from crossver.app.reproducers.loading import load, load_file
from crossver.app.runs.submissions import packed
from crossver.domain.errors import InputError
from crossver.domain.reproducers.header.includes import MAX_INCLUDED_BYTES


def git(folder, *words):
    subprocess.run(["git", "-C", folder, *words], check=True, capture_output=True)


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def reproducer(top, name="tests.sh", header="checkout = true"):
    write(top, {name: "".join(f"# {line}\n" for line in ("/// crossver", *header.split("\n"), "///")) + "make check\n"})
    return top / name


def paths(path):
    return [each.path for each in load_file(path).script.includes]


@pytest.fixture
def top(tmp_path):
    files = {".gitignore": "*.o\n/out\n", "src/a.c": "a", "src/a.o": "", "out/b": "", "src/.gitignore": "!keep.o\n"}
    write(tmp_path / "project", files | {"src/keep.o": ""})
    return tmp_path / "project"


KEPT = [".gitignore", "src/.gitignore", "src/a.c", "src/keep.o"]


def test_a_script_in_a_subfolder_takes_the_whole_repository_without_what_git_ignores(top):
    git(top, "init")
    git(top, "add", "--force", "out/b")
    assert paths(reproducer(top, "ci/tests.sh")) == sorted([*KEPT, "out/b"])


def test_an_unpacked_release_honours_its_gitignore_too(top):
    assert paths(reproducer(top)) == KEPT
    assert not (top / ".git").exists()


def test_a_deleted_file_is_left_out_and_a_repository_inside_is_taken(top):
    git(top, "init")
    git(top, "add", ".")
    (top / "src/a.c").unlink()
    write(top, {"lib/inner/x": "", "lib/inner/y": "", "lib/inner/.gitignore": "y"})
    git(top / "lib/inner", "init")
    assert paths(reproducer(top)) == [
        ".gitignore",
        "lib/inner/.gitignore",
        "lib/inner/x",
        "src/.gitignore",
        "src/keep.o",
    ]


def test_editing_a_reproducers_title_changes_no_revision_but_editing_the_project_does(top):
    one, _ = reproducer(top), reproducer(top, "other.sh")
    before = load_file(one).script.revision
    reproducer(top, header='checkout = true\ntitle = "new"')
    reproducer(top, "other.sh", 'title = "new"')
    assert load_file(one).script.revision == before
    write(top, {"src/a.c": "b"})
    assert load_file(one).script.revision != before


def test_links_stay_links_so_nothing_outside_is_read_and_a_service_gets_the_same(top, tmp_path):
    write(tmp_path, {"outside/secret": "secret"})
    git(top, "init")
    write(top, {"moved/secret": "tracked"})
    git(top, "add", "moved")
    (top / "moved/secret").unlink()
    (top / "moved").rmdir()
    for name, target in {"moved": "../outside", "dangling": "nowhere", "file": "../outside/secret"}.items():
        os.symlink(target, top / name)
    read = load_file(reproducer(top))
    links = {each.path: each.content for each in read.script.includes if each.link}
    assert links == {"moved": b"../outside", "dangling": b"nowhere", "file": b"../outside/secret"}
    assert b"secret" not in [each.content for each in read.script.includes]
    assert [each.path for each in packed(read, []).includes if each.link] == sorted(links)


def test_a_repositorys_own_settings_run_nothing(top):
    git(top, "init")
    git(top, "add", ".")
    git(top, "config", "core.fsmonitor", f"touch {top}/ran #")
    assert paths(reproducer(top)) == KEPT
    assert not (top / "ran").exists()


def test_a_folder_of_reproducers_loses_no_script_to_a_checkout(top):
    git(top, "init")
    write(top, {"ci/bug.sh": "echo\n"})
    reproducer(top, "ci/tests.sh")
    assert [each.id for each in load([str(top / "ci")])] == ["ci/bug", "ci/tests"]


def test_a_checkout_that_is_too_large_says_how_to_take_a_part_of_it(top):
    with (top / "data").open("wb") as file:
        file.truncate(MAX_INCLUDED_BYTES + 1)
    with pytest.raises(InputError, match=r'tests.sh:2: .* over 32 MiB; .* checkout = \["src", "tests"\]'):
        paths(reproducer(top))
    assert paths(reproducer(top, header='checkout = ["src/"]')) == KEPT[1:]


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ('checkout = ["srcs"]', 'at "srcs"; did you mean "src"'),
        ('checkout = ["out"]', "no file that git does not ignore"),
        ('checkout = ["../other"]', "could leave"),
        ('checkout = "true"', "without quotes"),
        ('checkout = true\ninclude = ".gitignore"', 'brings another ".gitignore"'),
    ],
)
def test_a_wrong_checkout_is_refused_with_its_cause(top, header, cause):
    git(top, "init")
    write(top, {"ci/.gitignore": "another"})
    with pytest.raises(InputError, match=cause):
        paths(reproducer(top, "ci/tests.sh", header))


def test_a_checkout_does_not_bring_the_secrets_of_the_headers_site(top):
    git(top, "init")
    conf = "ClusterName=a\nSlurmctldHost=c\nNodeName=n\nPartitionName=p Nodes=n\nAccountingStoragePass=hunter2\n"
    write(top, {"ci/site/slurm.conf": conf, "ci/site/munge.key": "hunter2"})
    read = load_file(reproducer(top, "ci/tests.sh", 'subject = "slurm"\ncheckout = true\n[slurm]\nsite = "site"'))
    assert [each.path for each in read.script.includes] == sorted([*KEPT, "site/slurm.conf"])
    assert not any(b"hunter2" in each.content for each in read.script.includes)
    assert packed(read, []).includes
