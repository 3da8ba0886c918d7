import codecs
import re
from itertools import product

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from crossver.app.reproducers.accepting import amended
from crossver.domain.outcomes.expectations import applying, failures_of, judge
from crossver.domain.outcomes.model import Behaviour, Outcome
from crossver.domain.outcomes.observations import Job, Node, Status
from crossver.domain.reproducers.acceptance import Measured, amend
from crossver.domain.targets.model import Target
from crossver.domain.targets.versions import Version
from crossver.domain.toml.values import MAX_ENTRIES
from tests.domain.reproducers.headers import read, script

thorough = settings(max_examples=50, deadline=None, suppress_health_check=list(HealthCheck))


def target(text, source="debian"):
    name, version = text.split("@")
    return Target(name, Version(version), source)


SLURMS = [target(f"slurm@{version}", version) for version in ("20.11.4", "22.05.8", "24.11.5", "24.11.7", "26.05.5")]
OLD, _, CURRENT, PATCHED, NEW = SLURMS
GNU = target("gnu@9.7")
TABLE = '[params]\nA = ["a", "b", "c"]\nB = ["x", "y"]\n[[exclude]]\nA = "c"\nB = "y"'


def did(code=0, stdout="", stderr="", status=Status.COMPLETED, **cluster):
    return Outcome(Behaviour(status, code, stdout, stderr, **cluster))


def accepted(content, cells, subject=None, **known):
    content = content.encode() if isinstance(content, str) else content
    old = read(content, subject)
    cells = [Measured(*cell) for cell in cells]
    return amended(content, old, amend(old, cells, **known), cells)[0]


def scopes(content):
    return [(entry.on, dict(entry.params)) for entry in read(content).expectations]


texts = st.text(st.sampled_from("a/ #'\"\\\n\t\r\0é\x1b\u2028\xa0😀") | st.characters(codec="utf-8"), max_size=200)
texts |= st.lists(st.sampled_from(["///", " /// crossver", "x" * 70, "end ", '"""', "", "[[expect]]"])).map("\n".join)
clusters = st.builds(
    lambda state, job: {"nodes": (Node("n1", state, None, state == "drained"),), "jobs": (Job(job, 0, 0, 0),)},
    st.sampled_from(["idle", "drained", "down*", "novel"]),
    st.sampled_from(["FAILED", "COMPLETED", "NOVEL"]),
)
outcomes = st.builds(
    lambda code, out, err, status, cluster: did(code, out, err, status, **cluster),
    st.sampled_from([0, 0, 1, None]),
    texts,
    st.just("") | texts,
    st.sampled_from([Status.COMPLETED] * 3 + [Status.SETUP_FAILED]),
    clusters | st.just({}),
)
entries = st.tuples(
    st.sampled_from(["[[expect]]", "[[ expect ]]  # remark 1"]),
    st.sampled_from(
        [
            "",
            'on = "slurm@24.11"',
            'on = "slurm@22.05.." # remark 2',
            'on = [\n"slurm@20.11", # remark 3\n"slurm@26.05"]',
        ]
    ),
    st.sampled_from(
        ["exit_code = 0", "# remark 4\nexit_code = 1", "stdout_has = '''\n'''  # remark 5", "drained = true"]
    ),
    st.sampled_from(
        [
            "",
            'params = { A = ["a", "c"] }',
            'params.B = "x" # remark 6',
            '[expect.params]\nA = "b"',
            '[expect.nodes]\nn1 = "idle"',
        ]
    ),
).map("\n".join)


@st.composite
def runs(draw):
    content = script("\n".join(['subject = "slurm"', TABLE, *draw(st.lists(entries, max_size=3))]))
    few = draw(st.lists(outcomes, min_size=1, max_size=3))
    each = product(read(content).rows, SLURMS)
    return content, [(*cell, seen) for cell in each if (seen := draw(st.sampled_from([*few, None])))]


@thorough
@given(runs())
def test_what_is_accepted_passes_and_nothing_else_changes(run):
    content, cells = run
    after = accepted(content, cells, measured=SLURMS)
    old, new = read(content), read(after)
    assert new.script == old.script
    assert set(re.findall(r"# remark \d", content)) <= set(re.findall(r"# remark \d", after.decode()))
    assert accepted(after, cells, measured=SLURMS) == after
    for row, version in product(old.rows, SLURMS):
        before, now = (said(reproducer, row, version) for reproducer in (old, new))
        if seen := next((outcome.behaviour for *cell, outcome in cells if cell == [row, version]), None):
            assert judge(new, row, version, seen).failures == ()
            assert all(
                claim(entry) in now for entry in applying(old, row, version) if not any(failures_of(entry, seen))
            )
        else:
            assert now == before
    spelled = {text for entry in old.expectations for text in entry.on}
    assert all(re.fullmatch(r"slurm@\d+(\.\d+)+", text) for e in new.expectations for text in set(e.on) - spelled)


def claim(entry):
    return re.sub(r"on=\(.*?\), params={.*?}", "", repr(entry), count=1)


def said(reproducer, row, version):
    return set(map(claim, applying(reproducer, row, version)))


@thorough
@given(
    st.sampled_from(
        [
            "ls\nls",
            "\n #!/bin/sh\n# a remark\nls é\n\n",
            "#!/bin/sh\n# /// crossver\n#title = 'é'\n# ///\nls\n",
            "ls\n  # /// crossver\n  #   setup = '''\n  #     indented\n\n  #   '''\n  # ///",
        ]
    ),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]),
    texts,
)
def test_a_file_only_gains_lines_in_its_own_encoding_and_line_ends(text, end, encoding, printed):
    text = ("\ufeff" if encoding.endswith("e") else "") + text.replace("\n", end)
    after = accepted(text.encode(encoding), [({}, GNU, did(stdout=printed))])
    assert read(after).script == read(text.encode(encoding)).script
    assert after.startswith(codecs.BOM_UTF8) == (encoding == "utf-8-sig")
    lines = after.decode(encoding).lstrip("\ufeff").split(end)
    assert not any("\r" in line or "\n" in line for line in lines)
    remaining = iter(lines)
    assert all(line in remaining for line in text.lstrip("\ufeff").split(end))
    if len(printed) <= 400 and printed.count("\n") <= 10 and "\0" not in printed:
        assert read(after).expectations[0].stdout == printed


def test_bytes_of_the_script_that_are_not_utf8_stay():
    assert accepted(b"#!/bin/sh\nls \xff", [({}, GNU, did())]).endswith(b"# ///\nls \xff")


def test_versions_that_behave_alike_share_an_entry_that_lists_their_series():
    names = ["gnu@9.1", "gnu@9.10", "uutils@0.0.30", "uutils@0.12.0", "busybox@1.37.0"]
    after = accepted("ls", [({}, target(name), did()) for name in names])
    assert scopes(after) == [(("gnu@9.1", "gnu@9.10", "uutils@0.0.30", "uutils@0.12", "busybox@1.37"), {})]


def test_a_series_is_not_named_where_it_holds_a_version_that_behaves_otherwise():
    site = target("slurm@24.11.5", "site")
    after = accepted("srun true", [({}, CURRENT, did(0)), ({}, site, did(1)), ({}, PATCHED, did(2))])
    assert [on for on, _ in scopes(after)] == [("slurm@24.11+24.11.5",), ("slurm@24.11+site",), ("slurm@24.11.7",)]


def test_a_series_is_not_named_where_the_header_expects_something_else_of_another_version_in_it():
    after = accepted(script('[[expect]]\non = "slurm@24.11.1"\nexit_code = 1'), [({}, CURRENT, did())])
    assert [on for on, _ in scopes(after)] == [("slurm@24.11.1",), ("slurm@24.11.5",)]


def test_a_later_run_adds_its_series_to_the_entry_that_says_the_same():
    after = accepted(accepted("srun true", [({}, OLD, did())]), [({}, NEW, did())])
    assert scopes(after) == [(("slurm@20.11", "slurm@26.05"), {})]


def test_a_contradicted_range_keeps_its_ends_and_the_known_series_between():
    content = script('[[expect]]\non = "slurm@21.08..27.05"\nexit_code = 1')
    after = accepted(content, [({}, NEW, did())], offered=SLURMS)
    assert scopes(after)[0] == (("slurm@21.08", "slurm@22.05", "slurm@24.11", "slurm@27.05"), {})


def test_an_entry_for_all_of_coreutils_stays_whole_for_the_implementations_that_do_not_contradict_it():
    after = accepted(script("[[expect]]\nexit_code = 1", "ls"), [({}, GNU, did())], offered=[target("gnu@9.1", "old")])
    assert scopes(after)[0] == (("gnu@9.1", "uutils", "busybox"), {})


def test_a_piece_that_someone_chose_is_not_buried_under_the_whole_text():
    after = accepted(script('[[expect]]\nstdout_has = "b"'), [({}, NEW, did(3, "abc\n"))])
    assert [(entry.exit_code, entry.stdout) for entry in read(after).expectations] == [(None, None), (3, None)]


def test_entries_in_an_inline_array_become_tables():
    content = script('expect = [{ on = "slurm@20.11", exit_code = 1 }]  # why\ntitle = "t"')
    after = accepted(content, [({}, NEW, did())])
    assert scopes(after) == [(("slurm@20.11",), {}), (("slurm@26.05",), {})]
    assert b"# # why\n" in after


def test_a_subject_that_only_on_chose_is_written_down():
    assert read(accepted("hostname", [({}, NEW, did())], subject="slurm")).script.subject == "slurm"


@pytest.mark.parametrize(
    ("stderr", "piece"),
    [
        ("a.c: In function:\na.c:1:2: warning: w\na.c:9:4: error: ‘X’ undeclared (first use)\n", "‘X’ undeclared"),
        ("<command-line>: error: ‘X’ undeclared here; did you mean\n", "‘X’ undeclared here"),
        ("\nUsage: ls\n" + "more\n" * 20, "Usage: ls"),
        ("x" * 1000, "x" * 80),
    ],
)
def test_a_compilers_output_or_a_long_one_becomes_a_piece(stderr, piece):
    [entry] = read(accepted("ls", [({}, GNU, did(stderr=stderr))])).expectations
    assert (entry.stderr, entry.stderr_has) == (None, (piece,))


def big_table(behave):
    values = {"HOOK": [f"hook{n:02}" for n in range(20)], "HOW": [f"how{n}" for n in range(9)], "RC": list("pqr")}
    content = script("[params]\n" + "\n".join(f"{name} = {values[name]}" for name in values))
    cells = [(row, version, behave(row, version)) for row in read(content).rows for version in (OLD, CURRENT, NEW)]
    after = accepted(content, cells)
    assert accepted(after, cells) == after
    return read(after).expectations


def test_a_table_of_hundreds_of_rows_takes_an_entry_for_each_rule_in_it():
    assert len(big_table(lambda row, version: did(2 if row["RC"] == "p" and version != NEW else 0))) == 3


def test_outputs_are_cut_where_a_header_could_not_hold_them_all():
    entries = big_table(lambda row, version: did(stdout=f"the callback ran: {' '.join(row.values())}\n"))
    assert len(entries) < MAX_ENTRIES / 10
    assert all(entry.exit_code == 0 and entry.stdout_has for entry in entries)


def test_what_one_build_did_is_not_expected_of_another_that_was_not_measured():
    site = target("slurm@24.11.5", "site")
    after = accepted("srun true", [({}, site, did(1))], offered=[*SLURMS, site])
    assert [on for on, _ in scopes(after)] == [("slurm@24.11+site",)]


def test_an_entry_on_a_users_subject_is_narrowed_and_keeps_a_source_that_is_not_built():
    old, new, unbuilt = target("bash@5.1.4", "old"), target("bash@5.2.15", "new"), target("bash@?", "next")
    before = script('subject = "bash"\n[[expect]]\nexit_code = 0')
    after = accepted(before, [({}, old, did(0)), ({}, new, did(1))], offered=[old, new, unbuilt])
    assert [entry.on for entry in read(after).expectations if entry.exit_code == 0] == [("bash+next", "bash@5.1")]
    assert [entry.on for entry in read(after).expectations if entry.exit_code == 1] == [("bash@5.2",)]
