import threading

import pytest

from crossver.domain.errors import SandboxError
from crossver.domain.outcomes.observations import Limit, Observation, Status
from crossver.domain.reproducers.model import Include, Script, User
from crossver.domain.targets.model import COREUTILS
from crossver_workers import subjects
from crossver_workers.subjects import plain
from crossver_workers.subjects.scripts import interpreter_of

real = pytest.mark.real
with_and_without_setup = pytest.mark.parametrize("setup", ["", ":"], ids=["alone", "after-setup"])


@pytest.fixture
def targets(roots):
    return [target for target in roots if target.subject == COREUTILS]


@pytest.fixture
def measure(sandbox, roots, targets):
    def one(body: str, *, on=targets[0], params=None, setup_timeout=60, **header) -> Observation:
        script = Script(body.encode(), COREUTILS, **header)
        stop = threading.Event()
        return subjects.measure(sandbox, roots[on], on, script, params or {}, setup_timeout=setup_timeout, stop=stop)

    return one


@pytest.mark.parametrize(
    ("first_line", "words"),
    [
        ("ls", []),
        ("#!", []),
        ("#!/bin/sh", ["/bin/sh"]),
        ("#! /bin/bash  -e -u ", ["/bin/bash", "-e -u"]),
        ("#!/usr/bin/env bash", ["bash"]),
        ("#!/usr/bin/env -S bash -e -u", ["bash", "-e", "-u"]),
        ("#!/usr/bin/env -S A=b bash", ["/usr/bin/env", "-S A=b bash"]),
        ("#!/usr/bin/env -S awk -v 'a b'", ["/usr/bin/env", "-S awk -v 'a b'"]),
    ],
)
def test_the_shebang_names_the_interpreter(first_line, words):
    assert interpreter_of(f"{first_line}\necho\n".encode()) == words


@real
@with_and_without_setup
@pytest.mark.smoke
def test_each_target_answers_with_its_own_tools(measure, targets, setup):
    assert len(targets) == 16
    for target in targets:
        seen = measure("#!/bin/sh\nls --version 2>&1 || ls --help 2>&1", on=target, setup=setup)
        assert str(target.version).encode() in seen.stdout, target


@real
def test_an_observation_is_what_the_script_did(measure):
    assert measure("echo out; echo err >&2; exit 3") == Observation(Status.COMPLETED, 3, b"out\n", b"err\n")


@real
@with_and_without_setup
@pytest.mark.parametrize(("user", "ids"), [(User.TESTER, b"1000\n1000\n"), (User.ROOT, b"0\n0\n")])
def test_a_script_runs_as_its_user_in_a_fixed_environment(measure, setup, user, ids):
    assert measure("id -u; id -G", user=user, setup=setup).stdout == ids
    assert measure("#!/bin/sh\nenv | sort", user=user, setup=setup).stdout.split() == [
        b"HOME=/case",
        b"LANG=C.UTF-8",
        f"LOGNAME={user.value}".encode(),
        b"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        b"PWD=/case",
        b"TZ=UTC",
        f"USER={user.value}".encode(),
    ]


@real
@with_and_without_setup
def test_tester_can_open_its_streams_by_name(measure, setup):
    seen = measure("cat /dev/stdin && echo 1 && echo 2 > /dev/stdout && echo 3 > /dev/stderr", setup=setup)
    assert (seen.exit_code, seen.stdout, seen.stderr) == (0, b"1\n2\n", b"3\n")


@real
def test_the_work_directory_holds_only_the_includes_and_is_testers(measure):
    includes = (Include("tool", b"#!/bin/sh\necho ran\n", executable=True), Include("a é/b/data", b"\0"))
    seen = measure("find . -printf '%p %u %m\\n' | sort; ./tool", includes=includes)
    assert seen.stdout.decode().splitlines() == [
        ". tester 755",
        "./a é tester 755",
        "./a é/b tester 755",
        "./a é/b/data tester 644",
        "./tool tester 755",
        "ran",
    ]


@real
def test_without_a_shebang_it_is_bash_or_else_sh(measure):
    which = 'echo "${BASH_VERSION:+bash}"'
    assert measure(which).stdout == b"bash\n"
    assert measure(which, setup="rm /bin/bash").stdout == b"\n"


@real
@pytest.mark.parametrize(("shebang", "name"), [("/bin/fish", "/bin/fish"), ("/usr/bin/env fish", "fish")])
def test_a_missing_interpreter_is_named(measure, shebang, name):
    with pytest.raises(SandboxError, match=f"the script did not start: this image has no {name} to run the script"):
        measure(f"#!{shebang}\necho")


@real
def test_parameters_reach_setup_and_the_script_and_disturb_nothing_else(measure):
    value = 'it\'s $(a) "b" \\\n*é'
    params = {"VALUE": value, "PATH": "/nowhere", "IFS": "/", "HOME": "/x", "found": "1", "EMPTY": ""}
    seen = measure(
        '#!/usr/bin/env bash\necho "$VALUE|$(<file)|$PATH|$HOME|$found|${EMPTY-unset}|$UID"',
        setup='printf %s "$VALUE" > file',
        params=params,
    )
    assert (seen.stdout.decode(), seen.stderr) == (f"{value}|{value}|/nowhere|/x|1||1000\n", b"")


@real
def test_the_plumbing_needs_no_coreutils(measure):
    remove_all = 'rm -f $(dpkg -L coreutils | grep "bin/.")'
    seen = measure("#!/usr/bin/env bash\necho $UID; type ls env cat", setup=remove_all)
    assert (seen.stdout, seen.stderr.count(b"not found")) == (b"1000\n", 3)


@real
def test_busybox_alone_can_change_to_tester(measure, targets):
    for target in (target for target in targets if target.implementation == "busybox"):
        seen = measure("id -u; id -G; echo $HOME $PWD", on=target, setup="rm /usr/bin/setpriv")
        assert (seen.stdout, seen.stderr) == (b"1000\n1000\n/case /case\n", b""), target


@real
def test_a_script_is_never_run_as_root_for_want_of_a_way_to_change_user(measure):
    with pytest.raises(SandboxError, match="cannot change to tester"):
        measure("id", setup="rm -f /usr/bin/setpriv /bin/busybox")


@real
def test_setup_runs_as_root_and_its_output_is_only_evidence(measure):
    seen = measure("cat /etc/who", setup="id -un > /etc/who; echo noise")
    assert seen == Observation(Status.COMPLETED, 0, b"root\n", b"", evidence={"setup.stdout": b"noise\n"})


@real
def test_a_failed_setup_is_the_outcome(measure):
    seen = measure("echo script", setup="echo out; echo err >&2; (exit 4); echo further")
    assert seen == Observation(Status.SETUP_FAILED, 4, b"out\n", b"err\n")


@real
def test_setup_and_the_script_each_have_their_own_time(measure):
    slow_setup = measure("echo script", setup="echo begun; sleep 600", setup_timeout=1)
    assert slow_setup == Observation(Status.SETUP_FAILED, None, b"begun\n", b"", (Limit.TIME,))
    slow_script = measure("echo begun; sleep 30", setup="sleep 1.5", timeout=1)
    assert slow_script == Observation(Status.TIMED_OUT, None, b"begun\n", b"", (Limit.TIME,))


@real
def test_a_script_over_the_memory_cap_ends_as_if_killed(measure):
    seen = measure("head -c 3G /dev/zero | tail")
    assert seen == Observation(Status.COMPLETED, 137, b"", b"", (Limit.MEMORY,))


@real
@pytest.mark.parametrize("user", User)
def test_a_script_cannot_tell_whether_a_shell_was_spared_in_starting_it(measure, targets, monkeypatch, user):
    # This many variables share every row of the shell's hash table, where their order could differ.
    params = {f"V{number * 37 % 101}": f"{number} é\n'$x" for number in range(60)} | {"HOME": "/x", "LD_PRELOAD": ""}
    look = "#!/bin/sh\nenv; set; echo $$ $- $0 $#; sh -c 'echo $$'; ls /proc/$$/fd; trap; grep -c V37 /proc/1/cmdline"
    for target in targets:
        assert b"start.sh" not in measure("#!/bin/sh\ncat /proc/1/cmdline", on=target).stdout
        spared = measure(look, on=target, params=params, user=user)
        with monkeypatch.context() as patch:
            patch.setattr(plain, "_can_skip_start", lambda *_: False)
            assert spared == measure(look, on=target, params=params, user=user), target
