import fcntl
import os
import pty
import re
import select
import signal
import termios
from contextlib import contextmanager

import pytest

from tests.support.commands import processes_with
from tests.support.servers import wait_until

real = pytest.mark.real


class Terminal:
    """The user's, with the command in its foreground."""

    def __init__(self, master, slave):
        self.master, self.slave = master, slave
        self.modes = termios.tcgetattr(slave)
        self._unread = b""

    def type(self, keys):
        os.write(self.master, keys.encode())

    def shows(self, pattern):
        def found():
            while select.select([self.master], [], [], 0)[0]:
                self._unread += os.read(self.master, 4096)
            return re.search(pattern.encode(), self._unread)

        match = wait_until(found, what=pattern)
        self._unread = self._unread[match.end() :]

    @property
    def restored(self):
        return termios.tcgetattr(self.slave) == self.modes


@contextmanager
def at_a_terminal(crossver, *arguments):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (31, 101))
    terminal = Terminal(master, slave)
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    try:
        with crossver.started(
            "shell", *arguments, **streams, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        ) as command:
            yield terminal, command
    finally:
        os.close(master)
        os.close(slave)


def a_long_sleep(number):
    """An argument that no other process has."""
    return f"{900 + number}.{os.getpid()}"


@real
def test_a_shell_has_a_terminal_of_its_own_that_follows_the_users(crossver):
    case, seconds = crossver.write("job.sh", "ls missing"), a_long_sleep(1)
    with at_a_terminal(crossver, case, "--on", "gnu@9.7") as (terminal, command):
        terminal.shows(r"sandbox:~\$ ")
        terminal.type(f"tty; stty size; sleep {seconds}\r")
        terminal.shows(r"/dev/pts/0\r\n31 101\r\n")
        [sleeper] = wait_until(lambda: processes_with(seconds))
        held = [os.stat(f"/proc/{sleeper}/fd/{number}") for number in os.listdir(f"/proc/{sleeper}/fd")]
        assert held
        assert not any(os.path.samestat(each, os.fstat(terminal.slave)) for each in held)
        termios.tcsetwinsize(terminal.slave, (40, 90))
        terminal.type("\x03")
        terminal.shows(r"sandbox:~\$ ")
        terminal.type(f"stty size; nohup sleep {seconds} & exit 9\r")
        terminal.shows("40 90")
        assert command.wait() == 9
        assert terminal.restored
    assert not processes_with(seconds)
    assert not (crossver.folder / "home").exists()


@real
def test_a_signal_ends_the_cell_and_restores_the_terminal(crossver):
    seconds = a_long_sleep(2)
    with at_a_terminal(crossver, "ls-garbage", "--on", "busybox@1.37") as (terminal, command):
        terminal.type(f"sleep {seconds}\r")
        wait_until(lambda: processes_with(seconds))
        assert not terminal.restored
        command.send_signal(signal.SIGTERM)
        assert command.wait() == 130
        assert terminal.restored
    assert not processes_with(seconds)


@real
def test_ctrl_c_stops_a_slow_setup(crossver):
    seconds = a_long_sleep(3)
    case = crossver.write("slow.sh", "ls", f'setup = "sleep {seconds}"')
    with at_a_terminal(crossver, case, "--on", "gnu@9.7") as (terminal, command):
        wait_until(lambda: processes_with(seconds))
        terminal.type("\x03")
        assert command.wait() == 130
    assert not processes_with(seconds)


@real
def test_piped_commands_run_in_the_cluster_after_setup_and_past_the_timeout(crossver):
    header = 'timeout = 1\nsetup = "echo $K > made"\n[params]\nK = ["a", "b"]\n[slurm]\nnodes = 2'
    case = crossver.write("job.sh", "srun -w n2 hostname </dev/null", header)
    typed = "cat made; id -un; ./job.sh; cluster wait n1 down 1; echo $? >&2; sbatch -Q --wrap 'sleep 99'; exit 5"
    done = crossver("shell", case, "--on", "slurm@24.11", "--param", "K=b", input=typed, code=5, timeout=28)
    assert (done.stdout, done.stderr) == ("b\ntester\nn2\n", "1\n")


@real
def test_piped_input_and_output_pass_whole_however_large(crossver):
    case, data = crossver.write("job.sh", "ls", 'user = "root"'), "é\n" * 700_000
    assert crossver("shell", case, "--on", "gnu@9.1", input=f"id -u; exec cat\n{data}").stdout == f"0\n{data}"


@real
def test_a_failed_setup_is_shown_in_place_of_a_shell(crossver):
    case = crossver.write("job.sh", "ls", 'setup = "echo broken >&2; false"')
    done = crossver("shell", case, "--on", "gnu@9.1", input="echo ran", code=3)
    assert (done.stdout, done.stderr) == ("", "broken\nno shell: setup failed\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        pytest.param(["ls-garbage", "--on", "gnu"], "choose with --on from gnu@8.31, gnu@8.32", marks=real),
        pytest.param(["ls-garbage", "--on", "gnu@7"], "no source offers gnu@7", marks=real),
        (["spank-missing-image", "--param", "HOOK=task_init"], "3 fit; choose, as in --param RESULT=-ESPANK_ERROR"),
        (["catalogue"], "a shell is for one reproducer"),
    ],
)
def test_anything_but_one_cell_is_refused_with_the_choices(crossver, arguments, cause):
    assert cause in crossver("shell", *arguments, input="", code=2).stderr
