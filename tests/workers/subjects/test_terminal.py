"""Scripts with `terminal = true`."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.reproducers.model import Script, User
from crossver.domain.targets.model import COREUTILS, SLURM
from crossver_workers import subjects
from crossver_workers.subjects.terminal import shown_text

real = pytest.mark.real


@pytest.fixture
def on_all(sandbox, roots):
    def on_all(subject, body, *, most=None, params=None, **header):
        def one(target):
            script, stop = Script(body.encode(), subject, terminal=True, **header), threading.Event()
            return subjects.measure(sandbox, roots[target], target, script, params or {}, setup_timeout=60, stop=stop)

        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(one, [target for target in roots if target.subject == subject][:most]))

    return on_all


@pytest.fixture
def measure(on_all):
    return lambda body, **more: on_all(COREUTILS, body, most=1, **more)[0]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (b"a\r\nb\r\r\n\r\nc", b"a\nb\n\nc"),
        (b"10%\r100%\r\n", b"100%\n"),
        ("été\rE\r\n".encode(), "Eté\n".encode()),
        (b"copying\r\x1b[Kdone\r\n", b"done\n"),
        (b"\x1b[?2004h$ \x1b[?2004l\r\r\nexit\r\n", b"$ \nexit\n"),
        (b"\x1b[1;34mdir\x1b[0m\r\n", b"\x1b[1;34mdir\x1b[0m\n"),
        (b"abc\r\x1b[1mX\r\n", b"\x1b[1mXbc\n"),
        (b"\xff\t\x1b[2J\x04\r\n", b"\xff\t\x1b[2J\n"),
    ],
)
def test_the_output_is_what_a_terminal_shows(written, shown):
    assert shown_text(written) == shown


@real
def test_every_target_gets_the_same_terminal_without_its_coreutils(on_all):
    body = """
        [[ -t 0 && -t 1 && -t 2 ]] && echo "$TERM $(tput cols) $(tput lines)"
        echo error >&2; echo controlling >/dev/tty; exit 3
    """
    seen = on_all(COREUTILS, body, setup="rm -f /bin/stty /usr/bin/stty /bin/cat /usr/bin/cat /bin/env /usr/bin/env")
    assert seen == [Observation(Status.COMPLETED, 3, b"xterm 80 24\nerror\ncontrolling\n", b"")] * 16


@real
@pytest.mark.parametrize("user", list(User))
def test_ls_sees_a_terminal_that_belongs_to_the_user(measure, user):
    seen = measure('touch a "b c"; ls; stat -c %U "$(tty)"', user=user)
    assert seen.stdout.decode() == f" a  'b c'\n{user.value}\n"


@real
def test_every_reader_finds_the_end_of_input(measure):
    seen = measure("cat; cat /dev/tty; read -r; echo $?; PS1='> ' bash --norc -i; wc -c")
    assert (seen.exit_code, seen.stdout) == (0, b"1\n> \nexit\n0\n")


@real
def test_only_term_is_added_and_parameters_do_not_disturb_the_terminal(measure):
    params = {"PERL5OPT": "-Mabsent", "LANG": "xx_XX"}
    seen = measure("#!/bin/sh\nenv | cut -d = -f 1 | sort | xargs", params=params)
    assert seen.stdout == b"HOME LANG LOGNAME PATH PERL5OPT PWD TERM TZ USER\n"


@real
def test_no_output_is_lost_at_the_end_and_a_signal_is_the_exit_code(measure):
    seen = measure("seq 30000; kill -TERM $$")
    assert (seen.exit_code, seen.stdout) == (143, b"".join(b"%d\n" % number for number in range(1, 30001)))


@real
def test_a_writer_in_the_background_does_not_keep_the_cell(measure):
    assert measure("trap '' HUP; while :; do echo more; done & exit 5").exit_code == 5


@real
def test_a_script_that_overruns_keeps_its_output(measure):
    assert measure("echo begun; sleep 60", timeout=2) == Observation(
        Status.TIMED_OUT, None, b"begun\n", b"", (Limit.TIME,)
    )


@real
def test_setup_has_no_terminal(measure):
    seen = measure("echo script", setup="[ -t 1 ] || echo none >&2; exit 4")
    assert seen == Observation(Status.SETUP_FAILED, 4, b"", b"none\n")


@real
@pytest.mark.parametrize(
    ("setup", "cause"), [("rm /usr/bin/perl", "has no perl"), ("find /usr/lib -name POSIX.pm -delete", "POSIX.pm")]
)
def test_an_image_that_cannot_give_a_terminal_is_an_error(measure, setup, cause):
    with pytest.raises(SandboxError, match=f'(?s){cause}.*add packages = "perl"'):
        measure("echo script", setup=setup)


@real
@pytest.mark.long
def test_srun_passes_the_terminal_on_and_its_shell_ends_by_itself(on_all):
    body = "srun -Q --pty sh -c 'test -t 0 && tput cols'; srun -Q --pty bash; echo $?; exit 3"
    seen = [(each.exit_code, each.stdout, each.stderr) for each in on_all(SLURM, body)]
    assert seen == [(3, b"80\ntester@n1:~$ \nexit\n0\n", b"")] * 4


@real
def test_a_batch_job_has_no_terminal(on_all):
    (seen,) = on_all(SLURM, "#SBATCH -n1\ntty; echo apart >&2", most=1)
    assert (seen.stdout, seen.stderr) == (b"not a tty\n", b"apart\n")
