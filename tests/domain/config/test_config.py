import codecs
import os
import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.app.schedules.receivers import is_usable
from crossver.config import read_config
from crossver.domain.config.document import read_document
from crossver.domain.config.notify import read_notify
from crossver.domain.config.schedules import read_schedules
from crossver.domain.config.sources import read_sources
from crossver.domain.errors import InputError
from crossver.domain.schedules import Schedule
from crossver.settings import read_settings
from tests.domain.reproducers.test_header_framing import PIECES, VALUES

NIGHTLY = '[[schedule]]\nname = "nightly"\ncron = "0 2 * * *"\n'


@pytest.fixture
def read(tmp_path):
    def read(content=None, **environ):
        if content is not None:
            (tmp_path / "crossver.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_config(read_settings({"CROSSVER_HOME": str(tmp_path), **environ}), environ)

    return read


@pytest.fixture
def fault(read, tmp_path):
    def fault(content=None, **environ):
        with pytest.raises(InputError) as raised:
            read(content, **environ)
        return str(raised.value).removeprefix(f"{tmp_path}/crossver.toml:")

    return fault


@pytest.mark.parametrize("content", [None, "", "# nothing yet", "[notify]"])
def test_the_default_is_the_catalogue_each_night_and_no_receiver(read, tmp_path, content):
    config = read(content)
    assert config.schedules == (Schedule("nightly", "0 2 * * *", "UTC", ("catalogue",), tmp_path),)
    assert config.schedules[0].deadline == timedelta(hours=12)
    assert config.notify.urls == ()


def test_an_empty_list_means_no_schedule(read):
    assert read("schedule = []").schedules == ()


def test_a_file_that_was_meant_to_be_there_must_be(fault, tmp_path):
    assert "check CROSSVER_CONFIG" in fault(CROSSVER_CONFIG=str(tmp_path / "absent.toml"))
    (tmp_path / "crossver.toml").symlink_to("absent.toml")
    assert "cannot be read" in fault()


def test_the_example_in_the_manual_is_read_as_it_says(read):
    manual = (Path(__file__).resolve().parents[3] / "docs/service.md").read_text()
    config = read(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1], TEAM_HOOK="json://127.0.0.1/a", TOKEN="t0")
    nightly, weekly = config.schedules
    assert (nightly.timing, nightly.reproducers) == ("30 2 * * * Europe/Berlin", ("catalogue", "site"))
    assert (weekly.tags, [*map(str, weekly.targets)], weekly.repeat) == (("drain",), ["slurm@24.11.."], 5)
    assert weekly.deadline == timedelta(days=1)
    assert config.notify.urls == ("json://127.0.0.1/a", "jsons://hooks.example.org/crossver/t0")
    assert config.notify.site == "https://crossver.example.org"
    assert "t0" not in repr(config.notify)


def test_a_file_from_windows_reads_the_same_and_keeps_its_line_numbers(read, fault):
    def from_windows(text):
        return codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()

    assert read(from_windows(NIGHTLY)) == read(NIGHTLY)
    assert fault(from_windows(NIGHTLY + "\nrepeat = 0")).startswith('5: "repeat" is out of range')
    assert fault(NIGHTLY.encode("utf-16")) == "1: the file is not UTF-8; save it as UTF-8"


@pytest.mark.parametrize("ending", ["\r", "\r\n", " \t\n  "])
def test_line_ends_and_spaces_around_lines_do_not_matter(read, ending):
    assert read(f"# mine\n{NIGHTLY}".replace("\n", ending).rstrip()) == read(NIGHTLY)


def test_a_file_that_is_not_plain_text_names_the_cause(fault):
    assert fault(NIGHTLY.encode("utf-16-le")).startswith("1: a NUL byte, so this is binary or UTF-16")
    assert fault(f"```toml\n{NIGHTLY}```").endswith("remove the Markdown fences")


def test_a_pipe_is_not_waited_for_and_the_null_device_means_the_defaults(read, fault, tmp_path):
    os.mkfifo(tmp_path / "crossver.toml")
    assert "a pipe" in fault()
    assert [schedule.name for schedule in read(CROSSVER_CONFIG=os.devnull).schedules] == ["nightly"]


def test_shorthands_and_spacing_do_not_make_another_timing(read):
    crons = [read(NIGHTLY.replace("0 2 * * *", cron)).schedules[0].cron for cron in ("@daily", " 0  0 * * * ")]
    assert crons == ["0 0 * * *"] * 2


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("\n[[schedules]]", '2: unknown key "schedules"; did you mean "schedule"?'),
        ("[schedule]", '1: "schedule" must be a list of tables, not a table; start each with a line [[schedule]]'),
        ("[notify]\nschedule = []", '2: "schedule" has fallen into the table "notify"'),
        ("[notify]\nurl = []", '2: unknown key "url"; did you mean "urls"?'),
        ("[notify]\nsite = crossver", "2: the file is not valid TOML (invalid value); write key"),
        ('\n[[schedule]]\ncron = "@daily"', '2: this schedule has no "name"'),
        ('[[schedule]]\nname = "a"', '1: this schedule has no "cron"'),
        ('[[schedule]]\nname = "a b"', '2: "a b" cannot name a schedule'),
        (NIGHTLY * 2, '5: two schedules are called "nightly"'),
        (NIGHTLY + "timeout = 1", '4: unknown key "timeout"'),
        (NIGHTLY + 'time_zone = "UTC"', '4: unknown key "time_zone"; did you mean "timezone"?'),
        (NIGHTLY + 'timezone = "berlin"', '4: unknown time zone "berlin"; did you mean "Europe/Berlin"?'),
        (NIGHTLY + 'timezone = "localtime"', '4: unknown time zone "localtime"'),
        (NIGHTLY + 'targets = [\n"gnu",\n"slrum"]', '6: unknown subject or implementation "slrum"; did you mean'),
        (NIGHTLY + "reproducers = []", '4: an empty "reproducers" names nothing'),
        (NIGHTLY + 'reproducers = [""]', '4: "reproducers" holds an empty string'),
        (NIGHTLY + "tags = [1]", '4: each item of "tags" must be a string'),
        (NIGHTLY + "deadline = 12", '4: "deadline" is not a length of time; write one like "90m"'),
        (NIGHTLY + 'deadline = "0h"', '4: "deadline" is out of range'),
        (NIGHTLY + 'deadline = "9999999d"', '4: "deadline" is out of range'),
        ('[notify]\nurls = "${HOOK}"', "2: the environment variable HOOK is empty or not set"),
        ('[notify]\nurls = "json://h/${A-B}"', '2: "urls" has a "${" that opens no variable'),
        ('[notify]\nsite = "example.org"', '2: "site" is not a plain web address; start it with https:// or http://'),
    ],
)
def test_a_fault_names_its_line_and_cause(fault, content, expected):
    assert fault(content).startswith(expected)


@pytest.mark.parametrize(
    ("cron", "cause"),
    [
        ("0 2 * *", "does not have five fields"),
        ("0 0 2 * * *", "does not have five fields"),
        ("0 24 * * *", "has a bad hour"),
        ("0 0 30 2 *", "has a bad day-of-month"),
        ("0 0 * * 1#2/2", "cron expression"),
        ("0 0 */31 * 1#5", "never comes"),
        ("@reboot", "unknown shorthand"),
    ],
)
def test_a_cron_expression_that_cannot_fire_is_refused(fault, cron, cause):
    assert re.match(f"3: .*{cause}", fault(NIGHTLY.replace("0 2 * * *", cron)))


@pytest.mark.parametrize(
    "content",
    [
        '[notify]\nurls = ["nosuch://hunter2"]',
        '[notify]\nurls = ["hunter2"]',
        '[notify]\nurls = ["slack://hunter2"]',
        '[notify]\nurls = ["${SECRET}"]',
        '[notify]\nurls = ["json://h/hunter2, json://h/b"]',
        '[notify]\nurls = ["json://h/hunter2\n"]',
        '[notify]\n"json://h/hunter2" = true',
        '["json://h/hunter2"]\n["json://h/hunter2"]',
        '[notify]\nsite = "https://me:hunter2@example.org"',
        'notify = ["json://h/hunter2"]',
    ],
)
def test_a_secret_is_never_echoed(fault, caplog, capfd, content):
    caplog.set_level(1)
    is_usable.cache_clear()
    assert "hunter2" not in fault(content, SECRET="nosuch://hunter2") + caplog.text + "".join(capfd.readouterr())


def test_apprise_is_not_loaded_without_a_receiver(tmp_path):
    code = (
        "import sys, crossver.app.schedules.notifications, crossver.config, crossver.settings;"
        "crossver.config.read_config(crossver.settings.read_settings()); print('apprise' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], env={"CROSSVER_HOME": str(tmp_path)}) == b"False\n"


def test_a_schedule_may_name_a_subject_that_the_file_declares(read, fault):
    subject = '[[subject]]\nname = "bash"\npackages = ["bash"]\nversion = "bash --version"\n'
    [schedule] = read(f'{NIGHTLY}targets = ["bash@5"]\n{subject}').schedules
    assert schedule.targets[0].subject == "bash"
    assert fault(f'{NIGHTLY}targets = ["bsah"]\n{subject}').startswith(
        '4: unknown subject or implementation "bsah"; did'
    )


WHOLE = """\
[[subject]]
name = "bash"
version = "bash --version"
packages = ["bash"]
sources = ["trixie"]
[[source]]
name = "site"
suite = "sid"
mirror = "http://near/debian"
files = ["a/x"]
setup = "make"
prefix = "/opt/slurm"
targets = ["slurm@23.02", "bash"]
[[source]]
name = "above"
base = "site"
conda = "coreutils=9.3"
retired = true
[[schedule]]
name = "weekly"
cron = "0 2 * * 1-5"
timezone = "UTC"
reproducers = ["catalogue"]
targets = ["bash@5.."]
repeat = 2
deadline = "2h"
refresh = "7d"
[notify]
urls = ["json://near/${TOKEN}"]
site = "https://example.org"
"""


def fault_in(text):
    try:
        document = read_document(text.encode(), "crossver.toml")
        read_sources(document, Path("/etc"))
        read_schedules(document, Path("/etc"), ["bash"])
        read_notify(document, {"TOKEN": "t0"}, bool)
    except InputError as error:
        return str(error)
    return None


DAMAGED = st.builds(
    lambda at, cut, piece: WHOLE[:at] + piece + WHOLE[at + cut :], st.integers(0, len(WHOLE)), st.integers(0, 6), PIECES
)
REFILLED = st.builds(
    lambda line, value: WHOLE.replace(line, f"{line.partition(' = ')[0]} = {value}"),
    st.sampled_from([line for line in WHOLE.split("\n") if " = " in line]),
    VALUES,
)


def test_the_file_that_is_fuzzed_starts_out_sound():
    assert fault_in(WHOLE) is None


@settings(max_examples=500)
@given(DAMAGED | REFILLED)
def test_a_damaged_file_is_read_or_refused_with_its_line(text):
    if message := fault_in(text):
        assert re.match(r"crossver\.toml:[1-9]\d*: ", message)
        assert message.isprintable()


REHEARSE = 'rehearse = { site = "slurm", from = "slurm@24.11", to = "slurm@latest", jobs = ["a.sbatch"] }\n'


def test_a_scheduled_rehearsal_has_paths_from_the_files_folder_and_no_reproducers(read, tmp_path):
    [schedule] = read(NIGHTLY + REHEARSE).schedules
    assert (schedule.rehearsal.site, schedule.rehearsal.jobs) == (tmp_path / "slurm", (tmp_path / "a.sbatch",))
    assert schedule.reproducers == ()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (f'{REHEARSE}targets = ["slurm"]', '"targets" cannot go with "rehearse"'),
        (REHEARSE.replace('site = "slurm", ', ""), 'has no "site"'),
        (REHEARSE.replace("slurm@latest", "slurm@24.11.."), "is not one version of Slurm"),
        (REHEARSE.replace("jobs", "job"), 'did you mean "jobs"'),
    ],
)
def test_a_faulty_rehearsal_is_refused_with_its_cause(fault, lines, cause):
    assert cause in fault(NIGHTLY + lines)
