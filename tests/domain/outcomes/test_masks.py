import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.errors import InputError
from crossver.domain.outcomes import masks
from crossver.domain.outcomes.masks import ADDRESS, DAYS, JOB, MEMORY, mask
from crossver.domain.reproducers.model import Mask

CLUSTER = {
    DAYS: ("2026-12-25", "2027-12-27"),
    JOB: ("730001", "730002"),
    ADDRESS: ("192.0.2.1", "192.0.2.11"),
    MEMORY: ("7961",),
}

VOLATILE_IN_A_CLUSTER = {
    "*** JOB 730001 ON n1 CANCELLED AT 2026-12-25T05:40:19 ***": "*** JOB <job> ON n1 CANCELLED AT <time> ***",
    "[2026-12-25T05:40:19.926] error: StepId=730002.0": "[<time>] error: StepId=<job-b>.0",
    "slurm-730001_4.out job730002/slurm_script": "slurm-<job>_4.out job<job-b>/slurm_script",
    "EndTime=2027-12-25T05:40:19 RunTime=00:00:01": "EndTime=<time> RunTime=<duration>",
    "Job 730001 to start at 18359-03-27T14:59:13 using": "Job <job> to start at <time> using",
    "SLURM_JOB_SLUID=s7Z9MANYK41K00": "SLURM_JOB_SLUID=<sluid>",
    '"submit_time": 1798232106, {"number": 1829768107}': '"submit_time": <time>, {"number": <time>}',
    "1798232106 is now, 1829768107 is the script's": "<time> is now, 1829768107 is the script's",
    '"sluid": "s7G9MAQFRSZC00", "priority": 4294901759': '"sluid": "<sluid>", "priority": 4294901759',
    '"elapsed": 1, "start": 1700000000': '"elapsed": <duration>, "start": 1700000000',
    '"free_mem": {"set": true, "number": 20059}': '"free_mem": {"set": true, "number": <memory>}',
    f"SLURM_JWT=eyJ{'a' * 30}.eyJ{'b' * 50}.{'c' * 43}": "SLURM_JWT=<token>",
    '"flags": ["A", "BACKFILL_ATTEMPTED"], "burst_buffer"': '"flags": ["A"<scheduler>, "burst_buffer"',
    '"flags": ["A"], "burst_buffer"': '"flags": ["A"<scheduler>, "burst_buffer"',
    '"limit": {"infinite": true, "number": 0}, "total"': '"limit": <unlimited>, "total"',
    '"limit": {"infinite": false, "number": 525600}, "total"': '"limit": <unlimited>, "total"',
    "Sat Jan  2 05:40:19 2027": "<time>",
    "Low RealMemory (reported:7961 < 100.00% of 99999)": "Low RealMemory (reported:<memory> < 100.00% of 99999)",
    "connect to 192.0.2.11:43210, from 192.0.2.1:6817": "connect to <address-b>:<port>, from <address>:6817",
    "AllocNode:Sid=ctl:57 pid 812": "AllocNode:Sid=ctl:<pid> pid <pid>",
    "tester  R       0:01      1 n1": "tester  R <duration>      1 n1",
}


@pytest.mark.parametrize(("raw", "masked"), VOLATILE_IN_A_CLUSTER.items())
def test_what_a_cluster_makes_up_is_masked(raw, masked):
    assert mask(raw, CLUSTER).text == masked


@pytest.mark.parametrize("raw", VOLATILE_IN_A_CLUSTER)
def test_a_cell_without_a_cluster_gets_no_slurm_mask(raw):
    assert mask(raw, {}).text == raw


@pytest.mark.parametrize(
    "text",
    ["2001-02-03T00:00:00", "StartTime=2040-01-01T00:00:00", "981158400", "7300011 1730001 730003", "192.0.2.111"],
)
def test_dates_and_numbers_that_the_cluster_did_not_make_up_survive(text):
    assert mask(text, CLUSTER).text == text


@pytest.mark.parametrize(
    ("raw", "masked"),
    [
        ("BusyBox v1.30.1 (Debian 1:1.30.1-6+b3) multi-call binary.", "BusyBox <version> multi-call binary."),
        ("ld: /tmp/ccAb3xYz.o: in function `main'", "ld: /tmp/cc<temporary>.o: in function `main'"),
        ("/tmp/tmp.H8cMr8Kczp/f /tmp/tmp.aB3xYz", "/tmp/tmp.<temporary>/f /tmp/tmp.<temporary>"),
        ("'/tmp/tmp.XXXXXXXXXX' /tmp/tmp.txt", "'/tmp/tmp.XXXXXXXXXX' /tmp/tmp.txt"),
        ("script: line 2:    17 Killed   sleep 9", "script: line 2: <pid> Killed   sleep 9"),
    ],
)
def test_banners_and_temporary_names_are_masked_in_every_cell(raw, masked):
    assert mask(raw, {}).text == masked


@pytest.mark.parametrize("state", ["CD", "F", "CA"])
def test_the_time_that_an_ended_job_used_is_masked(state):
    assert mask(f"tester {state}       0:02      1 n1", CLUSTER).text == f"tester {state} <duration>      1 n1"


def test_every_job_of_a_large_array_keeps_a_name_of_its_own():
    ids = tuple(map(str, range(730001, 731001)))
    names = mask(" ".join(ids), {JOB: ids}).text.split()
    assert len(set(names)) == len(ids)
    assert all(re.fullmatch(r"<[a-z][a-z_-]*>", name) for name in names)


@pytest.mark.parametrize(
    ("pattern", "raw", "masked"),
    [
        (r"JOB \d+", "JOB 730001", "<own>"),
        (r"<job> took \d+", "730001 took 12", "<own>"),
        (r"[a-z]+", "730001 abc", "<job> <own>"),
        (r"x*", "axb", "a<own>b"),
        (r"^\S+ ", "a b c\nd e", "<own>b c\n<own>e"),
    ],
)
def test_a_reproducers_pattern_works_beside_the_built_in_masks(pattern, raw, masked):
    assert mask(raw, CLUSTER, [Mask("own", pattern)]).text == masked


def test_a_pattern_that_runs_away_is_named(monkeypatch):
    monkeypatch.setattr(masks, "PATTERN_SECONDS", 0.05)
    with pytest.raises(InputError, match=re.escape("'(a|aa)+$' ran for over")):
        mask("a" * 200 + "b", {}, [Mask("own", "(a|aa)+$")])


def test_a_pattern_is_not_blamed_for_time_in_which_the_process_did_not_run(monkeypatch):
    mask("1", {}, [Mask("own", r"\d+")])  # The first mask of a process pays for an import.
    replace = masks._replace
    monkeypatch.setattr(masks, "PATTERN_SECONDS", 0.2)
    monkeypatch.setattr(masks, "_replace", lambda *arguments: time.sleep(0.3) or replace(*arguments))
    assert mask("a 12", {}, [Mask("own", r"\d+")]).text == "a <own>"


def test_a_broken_pattern_is_named():
    with pytest.raises(InputError, match=re.escape("'(a' is not a regular expression")):
        mask("a", {}, [Mask("own", "(a")])


texts = st.lists(
    st.sampled_from([*VOLATILE_IN_A_CLUSTER, "<job>", "<own>", "730001", "7961"]) | st.text("<>ajob-17 .:\n")
).map("".join)
atoms = st.sampled_from([*"<>ajo17 .^$", r"\d", r"\w", r"\S", r"\b", "[a-z]", "<job>", "(?<=>)", "(?=<)", ""])
patterns = st.lists(st.builds("(?:{}){}".format, atoms, st.sampled_from(["", "+", "*", "?"])), max_size=3).map("".join)
own_masks = st.lists(st.builds(Mask, st.sampled_from(["own", "other", "job"]), patterns), max_size=3)


@given(texts, st.sampled_from([{}, CLUSTER]), own_masks)
def test_masking_twice_equals_masking_once(text, volatile, own):
    once = mask(text, volatile, own).text
    assert mask(once, volatile, own).text == once


@given(texts)
def test_built_in_masks_change_only_what_they_report(text):
    masked = mask(text, CLUSTER)
    assert (masked.text == text) == (not masked.replaced)
    assert all(taken in text for _, taken in masked.replaced)
    assert masked.text.count("\n") == text.count("\n")
