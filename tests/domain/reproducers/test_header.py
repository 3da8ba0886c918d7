import pytest

from crossver.domain.outcomes.observations import Status
from crossver.domain.reproducers.model import ClusterSpec, Expectation, Include, Mask, Registration, Script, User
from tests.domain.reproducers.headers import read, refusal, script

WHOLE = """\
title = "A title"
label = "${HOOK} on ${N}"
link = "https://example.org/bug?id=1"
tags = ["spank"]
subject = "slurm"
targets = "slurm@24.11.."
timeout = 5
setup_timeout = 7
user = "root"
include = ["b.c", "./a.c"]
setup = '''
make
  all
'''
unordered = true
[params]
HOOK = ["init", "exit"]
N = ["1", "2"]
[[exclude]]
HOOK = "exit"
N = ["2"]
[slurm]
nodes = 3
started = 2
node_options = "Weight=${N}"
conf = { Epilog = "/case/${HOOK}", KillWait = 3, DisableRootJobs = true }
conf_lines = ["A=b"]
plugstack = "required x.so"
registration = "dynamic"
[[mask]]
name = "temp-file"
pattern = 'tmp\\.\\w+'
[[expect]]
on = "slurm@24.11"
params = { HOOK = "init" }
status = "timed-out"
exit_code = 0
drained = false
nodes = { n3 = "down*" }
jobs = []
stdout = ""
stderr_has = "x"
stdout_matches = ["^a", "b$"]"""


def test_the_whole_header_is_read():
    found = read(script(WHOLE))
    conf = {"Epilog": "/case/${HOOK}", "KillWait": "3", "DisableRootJobs": "yes"}
    assert found.script == Script(
        body=b"#!/bin/sh\nsrun true\n",
        subject="slurm",
        includes=(Include("a.c", b"data"), Include("b.c", b"data")),
        setup="make\n  all\n",
        user=User.ROOT,
        timeout=5,
        slurm=ClusterSpec(3, 2, "Weight=${N}", conf, ("A=b",), ("required x.so",), Registration.DYNAMIC),
    )
    assert (found.title, found.link, found.tags) == ("A title", "https://example.org/bug?id=1", ("spank",))
    assert (found.targets, found.setup_timeout, found.unordered) == (("slurm@24.11..",), 7, True)
    assert [found.label_of(row) for row in found.rows] == ["init on 1", "init on 2", "exit on 1"]
    assert found.masks == (Mask("temp-file", r"tmp\.\w+"),)
    assert found.expectations == (
        Expectation(
            on=("slurm@24.11",),
            params={"HOOK": ("init",)},
            status=Status.TIMED_OUT,
            exit_code=0,
            drained=False,
            nodes={"n3": "down*"},
            jobs=(),
            stdout="",
            stderr_has=("x",),
            stdout_matches=("^a", "b$"),
        ),
    )
    assert found.text == script(WHOLE)


def test_a_script_needs_no_header():
    found = read("ls --garbage\n")
    assert (found.id, found.script, found.rows) == ("cases/job", Script(b"ls --garbage\n", "coreutils"), [{}])


@pytest.mark.parametrize(
    ("toml", "body", "asked", "subject"),
    [
        ('subject = "coreutils"', "srun true", "slurm", "coreutils"),
        ("", "srun true", "coreutils", "coreutils"),
        ("", "hostname", "slurm", "slurm"),
        ("", "srun true", None, "slurm"),
        ("", "#SBATCH -N1\nhostname", None, "slurm"),
        ('title = "; srun"', "echo srun", None, "coreutils"),
    ],
)
def test_the_subject_is_the_headers_then_the_one_asked_for_then_a_guess(toml, body, asked, subject):
    assert read(script(toml, body), asked).script.subject == subject


@pytest.mark.parametrize(("name", "id"), [("other", "cases/other"), ("site/other", "site/other")])
def test_a_name_replaces_the_stem_or_the_whole_id(name, id):
    assert read(script(f'name = "{name}"')).id == id


PARAMS = '[params]\nA = ["x", "y"]\n'


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ('title = "x"\ntimout = 5 #!', 'unknown key "timout"; did you mean "timeout"?'),
        ('title = "x #!\nuser = "root"', "close each quote"),
        ('title = "x"\nsetup = """ #!\nmake\nmore', "not valid TOML"),
        ("title = “x” #!", "curly quotes"),
        ('title\xa0= "x" #!', "U+00A0"),
        ('setup = "\\d" #!', "double the backslash"),
        ('title = "x"\ntitle = "y" #!', "once"),
        ("title = 3 #!", '"title" must be a string, not a whole number'),
        ('title = "\\u001b[2J" #!', 'control character "\\x1b"'),
        ('timeout = "5" #!', "must be a whole number, not a string"),
        ("timeout = true #!", "must be a whole number"),
        ("timeout = 0 #!", "from 1 to 3600"),
        ("setup_timeout = 9999 #!", "from 1 to 3600"),
        ('unordered = "yes" #!', "true or false"),
        ('user = "Root" #!', 'did you mean "root"?'),
        ('subject = "gnu" #!', 'subject = "coreutils" and targets = ["gnu"]'),
        ('subject = "slrum" #!', 'did you mean "slurm"?'),
        ('subject = "bsah" #!', 'did you mean "bash"?'),
        ('subject = "lmod" #!', "declare a [[subject]]"),
        ('subject = "Slurm" #!', 'did you mean "slurm"?'),
        ('targets = ["slrum@24.11"] #!', 'did you mean "slurm"?'),
        ('subject = "bash"\n[[expect]]\non = "bsah@5" #!', 'did you mean "bash"?'),
        ('subject = "bash"\n[slurm] #!', "[slurm] needs a cluster"),
        ('link = "javascript:alert(1)" #!', "https://"),
        ('name = "a/b/c" #!', "more than one slash"),
        ('name = ".." #!', "only dots"),
        *(
            (f'packages = ["{name}"] #!', "not the name of a package")
            for name in ("-o=x", "jq-", "./a", "a.deb", "a b")
        ),
        ('setup = "a\\u0000" #!', "NUL"),
        ('tags = [\n"a",\n"a", #!\n]', 'lists "a" twice'),
        ('targets = [\n"slurm",\n"slurm@", #!\n]', "not a version"),
        ('targets = ["gnu"] #!', "names coreutils, but the subject is slurm"),
        ("targets = [] #!", "names no target"),
        ('include = ["/etc/passwd"] #!', "absolute"),
        ('include = [\n"a",\n"b/../../c", #!\n]', "leave the script's folder"),
        ('[params]\n"a-b" = ["x"] #!', "environment variable"),
        ('[params]\nOPTIND = ["x"] #!', "the shell sets"),
        ('[params]\nIFS = [","] #!', "the shell sets"),
        ("[params]\nA = [] #!", "no values"),
        ('[params]\nA = [\n"1",\n2, #!\n]', 'each item of "A" must be a string'),
        ('[params]\nA = ["x", "x"] #!', "twice"),
        (PARAMS + "timeout = 5 #!", "move it above the first table"),
        (PARAMS + 'targets = ["slurm"] #!', "move it above the first table"),
        (PARAMS + '[[exclude]]\nB = "x" #!', 'unknown parameter "B"'),
        (PARAMS + '[[exclude]]\nA = "z" #!', 'unknown A value "z"; use one of "x", "y"'),
        (PARAMS + '[[exclude]] #!\nA = ["x", "y"]', "every row is excluded"),
        ('label = "${B}" #!\n' + PARAMS, 'unknown parameter "B"'),
        ('label = "same" #!\n' + PARAMS, "add ${A}"),
        (PARAMS + '[slurm.conf]\nA = "${A}"\nB = "${a}" #!', 'did you mean "A"?'),
        ('[slurm]\nplugstack = ["${A"] #!', "never closed"),
        ("[slurm]\nnodes = 17 #!", "from 1 to 16"),
        ("[slurm]\nnodes = 2\nstarted = 3 #!", '"started" is 3, but "nodes" is 2'),
        ("slurm.nodes = 2\nslurm.node = 2 #!", 'did you mean "nodes"?'),
        ('[slurm]\nconf = { A = "x\\ny" } #!', "one plain line"),
        ("[slurm]\nconf = { Ab = 1, AB = 2 } #!", "ignores case"),
        ('subject = "coreutils"\n[slurm] #!', "[slurm] needs a cluster"),
        ('subject = "coreutils"\n[[expect]]\ndrained = false #!', '"drained" needs a cluster'),
        ('[[mask]]\nname = "Pid" #!\npattern = "x"', "lower-case"),
        ('[[mask]] #!\nname = "pid"', 'no "pattern"'),
        ('[[mask]]\nname = "pid"\npattern = "(" #!', "not a regular expression"),
        ('[[mask]]\nname = "pid"\npattern = "((a{999}){999}){999}" #!', "counts multiply"),
        ("[expect] #!\ndrained = true", "[[expect]]"),
        ("[[expect]]\ndrained = true\n[[expect]]\ndrianed = true #!", 'did you mean "drained"?'),
        ('[[expect]]\n[[expect]]\n[expect.nodes]\nn1 = "idel" #!', 'did you mean "idle"?'),
        ('expect = [\n{ jobs = ["FAILED"] },\n{ jobs = ["failed"] }, #!\n]', 'did you mean "FAILED"?'),
        ('setup = """\n[[expect]]\nstatus = 1\n"""\n[[expect]]\nstatus = "done" #!', 'unknown status "done"'),
        ('[[expect]]\nstatus = "error" #!', "says nothing about a target"),
        ('[[expect]]\nnodes = { n2 = "idle" } #!', 'unknown node "n2"'),
        ('[[expect]]\non = "slurm@latest" #!', "name the series"),
        ("[[expect]]\nexit_code = 256 #!", "from 0 to 255"),
        (PARAMS + '[[expect]]\nparams = { A = "z" } #!', 'unknown A value "z"'),
    ],
)
def test_a_fault_names_its_line_and_cause(toml, cause):
    """The line at fault is marked with `#!`."""
    line = 3 + toml[: toml.index("#!")].count("\n")
    message = refusal(script(toml))
    assert message.startswith(f"job.sh:{line}: ")
    assert cause in message
    assert "; " in message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (script("[params]\n" + "\n".join(f'P{n} = ["0", "1"]' for n in range(60))), "10,000 combinations"),
        (script("tags = " + "[" * 5000), "nests too deeply"),
        (script("timeout = " + "9" * 5000), "endless number"),
        (script("a." * 100_000 + "a = 1"), "too many parts"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_far_too_large_is_refused(content, cause):
    assert cause in refusal(content)


@pytest.mark.parametrize(("size", "cause"), [(0, "10,000 files"), (2**20, "32 MiB")])
def test_includes_are_read_no_further_than_their_limits(size, cause):
    def endless(name):
        while True:
            yield Include(name, bytes(size))

    assert cause in refusal(script('include = "data"'), read_includes=endless)


@pytest.mark.parametrize(
    ("pattern", "cause"), [("(?R)x", "calls one of"), ("(?x)(a{9999})#\\n{9999}", "hide its counts")]
)
def test_a_pattern_that_could_take_all_memory_is_refused(pattern, cause):
    assert cause in refusal(script(f'[[expect]]\nstdout_matches = "{pattern}"'))
