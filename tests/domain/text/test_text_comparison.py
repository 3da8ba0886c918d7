import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossver.domain.text.common_substring import longest_common_substring
from crossver.domain.text.fuzzy_match import FuzzyLine
from crossver.domain.text.word_diff import Edit, Piece, line_diff, word_diff

texts = st.text("ab -'\t\n\r", max_size=40)


def without(pieces, edit):
    return "".join(piece.text for piece in pieces if piece.edit is not edit)


def edits(before, after):
    return [(piece.edit, piece.shown) for piece in word_diff(before, after) if piece.edit is not Edit.SAME]


@given(texts, texts)
def test_the_pieces_make_both_texts(before, after):
    pieces = word_diff(before, after)
    assert (without(pieces, Edit.ADDED), without(pieces, Edit.REMOVED)) == (before, after)


def test_a_reworded_phrase_is_one_edit():
    assert edits("ls: unrecognized option 'x'\n", "ls: unexpected argument 'x'\n") == [
        (Edit.REMOVED, "unrecognized option"),
        (Edit.ADDED, "unexpected argument"),
    ]


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [("a", "a ", "·"), ("a", "a\n", "⏎\n"), ("ab cd", "ab \tcd", "→"), ("a\n", "a\r\n", "\\r"), ("a b", "a  b", "··")],
)
def test_white_space_that_differs_can_be_seen(before, after, shown):
    assert (Edit.ADDED, shown) in edits(before, after)


def test_texts_too_large_to_align_are_replaced_whole():
    before, after = (" ".join(f"{letter}{number}" for number in range(50_000)) for letter in "ab")
    assert [piece.edit for piece in word_diff(before, after)] == [Edit.REMOVED, Edit.ADDED]


def test_the_middle_of_a_long_piece_is_counted_and_not_shown():
    assert Piece(Edit.SAME, "x\n" * 100).shown == "x\nx\nx\n… 94 more lines\nx\nx\nx\n"


@given(st.lists(st.text("ab \n", max_size=12), min_size=1, max_size=4))
def test_no_longer_run_of_whole_words_is_shared_than_the_one_offered(outputs):
    def is_shared(part):
        return all(re.search(rf"\b{part}\b", output) for output in outputs)

    lines = outputs[0].split("\n")
    parts = {line[a:b].strip() for line in lines for a in range(len(line)) for b in range(a, len(line) + 1)}
    shared = longest_common_substring(outputs)
    assert not shared or is_shared(shared)
    assert len(shared) == max((len(part) for part in parts if is_shared(part)), default=0)


@pytest.mark.parametrize(
    ("outputs", "shared"),
    [
        (["invalid", "a value"], ""),
        (["ls: invalid argument", "ls: isn't a valid argument"], "argument"),
        (["can't: x", "can: y"], ""),
        (["unknown option '--all'", "bad option: --all"], "option"),
    ],
)
def test_shared_text_is_no_fragment_of_a_word_and_no_bare_punctuation(outputs, shared):
    assert longest_common_substring(outputs) == shared


def test_shared_text_stops_at_a_mask():
    assert longest_common_substring(["Submitted batch job <job>\n"] * 2) == "Submitted batch job"


@pytest.mark.parametrize(
    ("pasted", "printed"),
    [
        (
            "ls: cannot access '/home/a/b.txt': No such file or directory",
            "ls: cannot access 'x': No such file or directory",
        ),
        ("*** JOB 99 ON gpu-17 CANCELLED AT 2025-01-02T03:04:05 ***", "*** JOB <job> ON n1 CANCELLED AT <time> ***"),
        (
            "Jan  2 03:04:05 head slurmctld[7]: drain_nodes: node alpha state set to DRAIN",
            "drain_nodes: node n1 state set to DRAIN",
        ),
        ("/usr/bin/ls: unrecognized option '--colour'", "ls: unrecognized option '--garbage'"),
        ("node login.example.org not responding", "node n1 not responding"),
    ],
)
def test_a_line_from_another_site_is_the_same_message(pasted, printed):
    assert FuzzyLine(pasted).likeness(FuzzyLine(printed).words) > 0


@pytest.mark.parametrize(
    "printed", ["ls: cannot open directory 'x': Permission denied", "ls", "directory or file such No"]
)
def test_a_few_words_in_common_make_no_match(printed):
    assert FuzzyLine("ls: cannot access 'y': No such file or directory").likeness(FuzzyLine(printed).words) == 0


def test_a_line_diff_marks_only_the_edited_lines_and_folds_the_distant_ones():
    before = "\n".join("abcdefg")
    assert line_diff(before, before + "\nh\n").split("\n") == ["… 4 more lines", "  e", "  f", "  g", "+ h"]
    assert line_diff("a\nb\n", "c\nb\n") == "- a\n+ c\n  b"
    assert line_diff("", "a\n") == "+ a"
