from crossver.domain.text.excerpts import excerpt


def test_an_excerpt_counts_each_stretch_of_lines_that_it_leaves_out():
    assert list(excerpt("a\nb\nc\nd\ne\nf\n", 1, None, also=[2, 99])) == [
        (0, "a"),
        (None, "… 1 more line"),
        (2, "c"),
        (None, "… 3 more lines"),
    ]


def test_an_excerpt_shortens_long_lines_and_spells_out_control_characters():
    assert list(excerpt("abcdefgh\n\x1b", None, 4)) == [(0, "abc…"), (1, "\\x1b")]
