import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from crossver.app.reproducers.loading import catalogue, load, load_file, one_off
from crossver.domain.errors import InputError, UnknownNameError
from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import Include, fits
from crossver.domain.targets.selectors import parse_selector
from crossver.domain.targets.sources import DEFAULT_SOURCES
from tests.domain.reproducers.headers import script


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text="ls\n"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def ids(*arguments):
    return [reproducer.id for reproducer in load(arguments)]


def refusal(*arguments, kind=InputError):
    with pytest.raises(kind) as caught:
        load(arguments)
    return str(caught.value)


def test_an_id_is_the_folder_and_stem_wherever_it_is_named_from(monkeypatch):
    write("mes cas/cafe\u0301 1.sh")
    monkeypatch.chdir("mes cas")
    assert ids("cafe\u0301 1.sh") == ids(".") == ["mes cas/café 1"]


@pytest.mark.parametrize(("saved", "typed"), [("cafe\u0301", "caf\xe9"), ("caf\xe9", "cafe\u0301")])
def test_accents_name_the_same_file_however_they_are_composed(saved, typed):
    write(f"cases/{saved}/menu", "tea")
    write(f"cases/{saved} lib.sh")
    write(f"cases/{saved}.sh", script(f'name = "{typed}"\ninclude = ["{typed}", "{typed} lib.sh"]'))
    assert ids(f"cases/{typed}.sh") == ids("cases") == ["cases/caf\xe9"]
    assert Include(f"{typed}/menu", b"tea") in load(["cases"])[0].script.includes


def test_a_file_name_that_is_not_utf8_needs_a_name_in_its_header():
    name = os.fsdecode(b"cases/caf\xe9.sh")
    assert "is not UTF-8; rename the file" in refusal(str(write(name)))
    assert ids(str(write(name, script('name = "cafe"')))) == ["cases/cafe"]


def test_neither_a_pipe_without_a_writer_nor_a_device_is_waited_for():
    os.mkfifo("pipe")
    assert refusal("pipe").startswith("pipe: a pipe that nothing writes to")
    terminal, other_end = os.openpty()
    assert "a device" in refusal(os.ttyname(other_end))
    os.close(terminal)
    os.close(other_end)


def test_a_pipe_is_read_to_its_end():
    # More than a pipe holds, so the reader must wait for the writer.
    with subprocess.Popen(["seq", "-f", "# %g", "50000", "100000"], stdout=subprocess.PIPE) as numbers:
        assert ":1: the script is empty" in refusal(f"/dev/fd/{numbers.stdout.fileno()}")
        assert numbers.stdout.read() == b""


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("epilog", b"#!/bin/sh\r\nexit 0\r\n", "CRLF"),
        ("epilog", b"#!/bin/sh\rexit 0\r", "CR line ends"),
        ("lib.sh", b"A=1\r\n", "CRLF"),
        ("epilog", "#!/bin/sh\n".encode("utf-8-sig"), "a byte order mark"),
        ("epilog", "#!/bin/sh\n".encode("utf-16"), "a byte order mark"),
    ],
)
def test_an_included_script_that_could_not_run_as_it_was_saved_is_refused(name, content, cause):
    write(f"cases/hooks/{name}").write_bytes(content)
    message = refusal(str(write("cases/job.sh", script('include = "hooks"'))))
    assert message.startswith(f'cases/job.sh:3: cannot include "hooks": the script "hooks/{name}" has ')
    assert cause in message


def test_a_file_name_with_a_control_character_is_refused_printably():
    message = refusal(str(write("cases/a\x1b[2J.sh")))
    assert "cannot be printed" in message
    assert message.isprintable()


def test_a_folder_gives_its_scripts_but_not_what_they_include():
    write("cases/b.sh", script('include = ["epilog.sh"]'))
    write("cases/epilog.sh", "")
    for name in ("a.sh", "._a.sh", "notes.txt", "deeper/c.sh"):
        write(f"cases/{name}")
    assert ids("cases") == ["cases/a", "cases/b"]


def test_scripts_that_include_their_whole_folder_still_run():
    write("cases/a.sh", script('include = "."'))
    write("cases/b.sh", script('include = "."'))
    assert ids("cases") == ["cases/a", "cases/b"]


def test_a_folder_without_scripts_is_an_error():
    write("cases/notes.txt")
    assert "holds no *.sh" in refusal("cases")


def test_a_link_out_of_a_folder_is_followed_only_when_it_is_named():
    write("cases/a.sh")
    Path("cases/b.sh").symlink_to(write("private").resolve())
    assert "leaves its folder" in refusal("cases")
    assert ids("cases/b.sh") == ["cases/b"]


def test_a_file_given_twice_is_loaded_once():
    write("cases/a.sh")
    assert ids("cases/a.sh", "cases", "./cases/../cases/a.sh") == ["cases/a"]


def test_two_files_cannot_share_an_id():
    message = refusal(str(write("one/cases/a.sh")), str(write("two/cases/a.sh")))
    assert message.startswith('two/cases/a.sh: the id "cases/a" is also that of one/cases/a.sh')


def test_every_bad_file_is_reported():
    write("cases/a.sh", script("timout = 1"))
    write("cases/b.sh")
    write("cases/c.sh", "")
    Path("cases/d.sh").symlink_to("d.sh")
    places = [line.split(": ")[0] for line in refusal("cases", "nothing").split("\n")]
    assert places[:3] == ["cases/a.sh:3", "cases/c.sh:1", "cases/d.sh"]
    assert '"nothing"' in places[3]


def test_the_catalogue_is_named_whole_by_id_or_by_stem():
    assert ids("catalogue") == [reproducer.id for reproducer in catalogue()]
    assert ids("ls-garbage", "catalogue/ls-garbage") == ["catalogue/ls-garbage"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("ls-garbge", "ls-garbage"),
        ("catalogue/ls-garbge", "catalogue/ls-garbage"),
        ("cases/epilgo.sh", "cases/epilog.sh"),
    ],
)
def test_an_unknown_name_gets_the_nearest_one(typed, meant):
    write("cases/epilog.sh")
    assert refusal(typed, kind=UnknownNameError).endswith(f'did you mean "{meant}"?')


@pytest.mark.parametrize("argument", ["", "a\0b", "x" * 5000, "no/such/folder.sh"], ids=range(4))
def test_an_impossible_path_is_an_unknown_name(argument):
    assert refusal(argument, kind=UnknownNameError).isprintable()


def test_includes_keep_their_bytes_paths_and_run_bits():
    write("cases/data/deep/a b", "x\r\n")
    write("cases/tool", "t").chmod(0o755)
    Path("cases/data/link").symlink_to("../tool")
    found = load_file(write("cases/job.sh", script('include = ["tool", "data/"]')))
    assert found.script.includes == (
        Include("data/deep/a b", b"x\r\n"),
        Include("data/link", b"t", executable=True),
        Include("tool", b"t", executable=True),
    )


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("plugn.c", 'does not exist; did you mean "plugin.c"?'),
        ("plugin.c/x", "does not exist"),
        ("out", "leaves the script's folder"),
        ("up/private", "leaves the script's folder"),
        ("data", '"data/out" leaves the script\'s folder'),
        ("pipe", "a pipe"),
        ("ring", "loop"),
        ("self", "loop"),
        ("empty", "holds no files"),
        ("huge", "32 MiB"),
    ],
)
def test_an_include_must_be_plain_files_inside_the_scripts_folder(name, cause):
    write("private")
    write("cases/plugin.c")
    os.truncate(write("cases/huge"), 2**30)
    os.mkfifo("cases/pipe")
    for folder in ("data", "ring", "empty"):
        Path("cases", folder).mkdir()
    links = {"out": "../private", "up": "..", "data/out": "../../private", "ring/again": ".", "self": "self"}
    for link, to in links.items():
        Path("cases", link).symlink_to(to)
    message = refusal(str(write("cases/job.sh", script(f'include = ["{name}"]'))))
    assert message.startswith(f'cases/job.sh:3: cannot include "{name}": ')
    assert cause in message


def test_a_one_off_is_known_by_its_text_and_subject():
    asked = one_off("ls -l", None)
    assert re.fullmatch("ask/[0-9a-f]{12}", asked.id)
    assert asked.id == one_off("ls -l\r\n", "coreutils").id
    assert len({asked.id, one_off("ls -l", "slurm").id, one_off("ls", None).id}) == 3


def test_a_one_off_is_titled_by_its_header_or_its_first_command():
    assert one_off(script('title = "Mine"'), None).title == "Mine"
    assert one_off("#!/bin/sh\n# note\n\n  ls\t-l \x1b\npwd", None).title == "ls -l \\x1b"
    assert one_off("ls " + "a" * 500, None).title == "ls " + "a" * 68 + "…"


def test_a_one_off_can_neither_take_an_id_nor_read_a_file():
    assert one_off(script('name = "catalogue/ls-garbage"'), None).id.startswith("ask/")
    write("private")
    with pytest.raises(InputError, match=r"^script:3: cannot include"):
        one_off(script('include = "private"'), None)


@pytest.mark.parametrize("name", ["ls-garbage", "spank-missing-image"])
def test_each_cell_of_a_headline_reproducer_has_one_expectation(name):
    (reproducer,) = load([name])
    targets = [target for source in DEFAULT_SOURCES for target in source.expected]
    for target in parse_selector(reproducer.script.subject).select(targets):
        covering = [e for e in reproducer.expectations if any(parse_selector(on).select([target]) for on in e.on)]
        for row in reproducer.rows:
            (entry,) = (entry for entry in covering if fits(row, entry.params))
            # A job that never reached the plugin would not drain either.
            assert entry.jobs or entry.status is Status.SETUP_FAILED or target.subject == "coreutils"


def test_a_script_without_patterns_does_not_pay_for_importing_regex():
    code = "import sys, crossver.app.reproducers.loading as m; m.one_off('ls', None); sys.exit('regex' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
