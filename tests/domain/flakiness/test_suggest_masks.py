from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.app.reproducers.loading import one_off
from crossver.domain.flakiness.suggest_masks import MAX_BYTES, MAX_MASKS, Suggestion, suggest_masks
from crossver.domain.flakiness.variations import Variation, beyond_masks, in_text
from crossver.domain.outcomes.normalise import normalise
from crossver.domain.outcomes.observations import Cluster, Job, Node, Observation, Status
from crossver.domain.reproducers.model import Mask

BARE = one_off("true", None)


def printing(*texts):
    return [Observation(Status.COMPLETED, 0, text.encode(errors="surrogateescape"), b"") for text in texts]


def pasted(remedy):
    lines = ["/// crossver", *["unordered = true"] * remedy.unordered, *remedy.mask_lines, "///"]
    return one_off("".join(f"# {line}\n" for line in lines) + "true", None)


def outputs(remedy, cell):
    header = pasted(remedy)
    return {normalise(seen, header.masks, unordered=header.unordered).behaviour.stdout for seen in cell}


@pytest.mark.parametrize(
    ("seen", "later", "masked"),
    [
        (
            ["copied 3 files in 12 ms", "copied 3 files in 15 ms"],
            "copied 3 files in 1040 ms",
            "copied 3 files in <number> ms",
        ),
        (["real 0m0.003s", "real 0m0.004s"], "real 1m10.100s", "real <number>s"),
        (["at 2026-12-25T10:00:01Z", "at 2026-12-25T10:00:02Z"], "at 2027-01-02T11:59:00Z", "at <time>Z"),
        (["tmp.a8Kq2LzP\n", "tmp.QwErTyUi\n"], "tmp.12345678\n", "tmp.<random>\n"),
        (["7\n123\n9\n", "7\n456\n9\n"], "7\n8\n9\n", "7\n<number>\n9\n"),
        (["size 5\nsize 7\n", "size 5\nsize 8\n"], "size 5\nsize 99\n", "size 5\nsize <number>\n"),
        (["pid:\n17\n4\n", "pid:\n18\n4\n"], "pid:\n1000\n4\n", "pid:\n<number>\n4\n"),
        (["used    9 KB", "used   12 KB"], "used 1024 KB", "used <number> KB"),
        (["  9 files", "112 files"], " 40 files", "<number> files"),
        (["pid 9   ok", "pid 12  ok"], "pid 123 ok", "pid <number><padding>ok"),
        (["a=1 b=2 c=3", "a=4 b=2 c=5"], "a=66 b=2 c=77", "a=<number> b=2 c=<number>"),
        (["copied, 5.1e-05 s", "copied, 4.25e-05 s"], "copied, 0.0012 s", "copied, <number> s"),
        (["load 1.5", "load 2"], "load 0.25", "load <number>"),
        (["at 0x7ffc1a", "at 0x5bd2e9"], "at 0xabcdef01", "at 0x<random>"),
        (["it's (a+b)\\\t\x1b 1", "it's (a+b)\\\t\x1b 2"], "it's (a+b)\\\t\x1b 33", "it's (a+b)\\\t\x1b <number>"),
        (["n1 up\nn2 up\n", "n2 up\nn1 up\n"], "n2 up\nn1 up\n", "n1 up\nn2 up\n"),
        (
            ["n1 took 3\nn2 took 4\n", "n2 took 5\nn1 took 6\n"],
            "n2 took 1\nn1 took 1\n",
            "n1 took <number>\nn2 took <number>\n",
        ),
    ],
)
def test_an_offer_hides_only_what_varies_and_holds_for_a_later_repeat(seen, later, masked):
    remedy = suggest_masks(BARE, [printing(*seen)])
    assert remedy.steadied == {0}
    assert outputs(remedy, printing(*seen, later)) == {masked}


def test_a_mask_is_anchored_by_its_neighbours_and_serves_every_cell_like_it():
    cells = [printing(f"{tool}: took 1 ms\n", f"{tool}: took 2 ms\n") for tool in ("gnu", "uutils")]
    assert suggest_masks(BARE, cells) == Suggestion(
        (Mask("number", r"(?<=took )\d+(?= ms$)"),), False, frozenset({0, 1})
    )


def test_lines_that_only_change_places_get_no_mask():
    assert suggest_masks(BARE, [printing("1\n2\n", "2\n1\n")]) == Suggestion((), True, frozenset({0}))


def test_what_the_header_has_is_built_on_and_not_offered_again():
    header = replace(BARE, unordered=True, masks=(Mask("who", "alice|bob"),))
    remedy = suggest_masks(header, [printing("x\nalice took 1\n", "bob took 2\nx\n")])
    assert remedy == Suggestion((Mask("number", r"(?<=took )\d+$"),), False, frozenset({0}))


@pytest.mark.parametrize(
    "seen",
    [
        ["copy passed", "copy failed"],
        ["a\n", "a\nb\n"],
        ["a 1", "a "],
        ["".join(f"key{'x' * n} {n + turn}\nkey{'x' * n} 0\n" for n in range(MAX_MASKS + 1)) for turn in (1, 2)],
        [f"{'x ' * MAX_BYTES}{turn}" for turn in (1, 2)],
    ],
    ids=["a word", "a line", "a value that is absent", "too many places", "too long"],
)
def test_there_is_no_offer_for(seen):
    assert suggest_masks(BARE, [printing(*seen)]) == Suggestion()


def in_a_cluster(state="idle", reason=None, job="COMPLETED"):
    cluster = Cluster((Node("n1", state, reason, state == "drained"),), (Job(job, 0, 0, 0),), True)
    return replace(printing("")[0], cluster=cluster)


@pytest.mark.parametrize(
    ("other", "where"),
    [
        (replace(in_a_cluster(), exit_code=1), "exit code"),
        (replace(in_a_cluster(), status=Status.TIMED_OUT), "status"),
        (in_a_cluster("drained"), "cluster"),
        (in_a_cluster(job="FAILED"), "cluster"),
    ],
)
def test_no_mask_helps_what_is_not_text_but_other_cells_are_still_helped(other, where):
    cell = [in_a_cluster(), other]
    assert [found.where for found in beyond_masks([normalise(seen).behaviour for seen in cell])] == [where]
    assert suggest_masks(BARE, [cell, printing("took 1", "took 2")]).steadied == {1}


def test_a_nodes_reason_is_text():
    remedy = suggest_masks(BARE, [[in_a_cluster("drained", f"check took {n} s") for n in (3, 4)]])
    assert remedy.masks == (Mask("number", r"(?<=took )\d+(?= s$)"),)


def test_the_part_that_varies_is_shown_in_whole_values():
    behaviours = [normalise(seen).behaviour for seen in printing("ok\nin 1.25 s\n", "ok\nin 1.35 s\n")]
    assert list(in_text(behaviours)) == [Variation("stdout line 2", ("1.25", "1.35"), "in ", " s")]


PIECES = st.sampled_from(
    [
        *" \n\t\r.:-'\"\\$^([{#<>é\0\udcff\u2028\U000e0001",
        "  ",
        "///",
        "took",
        "ms",
        "<number>",
        "/tmp/tmp.",
        "0",
        "17",
        "aB3",
        "{9999}",
    ]
)
VARYING = st.lists(st.sampled_from(["1", "22", "3.5", " 4", "a8Kq2L", "Zz9yX1", "", "\n"]), min_size=3, max_size=3)
CELLS = st.lists(
    st.one_of(PIECES.map(lambda piece: [piece] * 3), PIECES.map(lambda piece: [piece] * 3), VARYING), max_size=10
).map(lambda columns: printing(*("".join(column[turn] for column in columns) for turn in range(3))))


@given(st.lists(CELLS, min_size=1, max_size=3))
def test_whatever_is_offered_can_be_pasted_and_makes_its_cells_equal(cells):
    remedy = suggest_masks(BARE, cells)
    assert pasted(remedy).masks == remedy.masks
    assert all(len(outputs(remedy, cells[place])) == 1 for place in remedy.steadied)
    assert remedy.steadied or remedy == Suggestion()


@given(
    st.lists(
        st.tuples(st.sampled_from(["", "took ", "size=", "\n", "ms ", "(", "é "]), st.integers(0, 999), st.booleans()),
        min_size=1,
        max_size=6,
    )
)
def test_numbers_that_vary_always_get_an_offer_and_steady_ones_stay(fields):
    def text(shown):
        return "".join(f"{label}{shown(number) if varies else number};" for label, number, varies in fields)

    cell = printing(text(lambda number: number), text(lambda number: number + 1000))
    remedy = suggest_masks(BARE, [cell])
    if not remedy.unordered:
        assert outputs(remedy, cell) == {text(lambda number: "<number>")}
    assert remedy.steadied == {0}
