import pytest

from crossver.app.queries import questions, search_index
from crossver.domain.outcomes.observations import Limit
from crossver.domain.text.large_texts import MAX_PICKED_LINES
from crossver.render.formats import FORMATS
from tests.app.queries.test_questions import ask, measure
from tests.support import samples
from tests.support.samples import prints
from tests.support.stores import new_store

NUMBERS = "".join(f"{number}\n" for number in range(20_000))
NOT_RESPONDING = "error: Nodes n1 not responding, setting DOWN"


@pytest.fixture
def store(tmp_path):
    store = new_store(tmp_path / "store.db")
    yield store
    store.close()


def found(store, text):
    """Returns each hit's closeness and line, the versions that print it, and those that it was not seen on."""
    return [
        (hit.closeness, hit.line, versions(hit.targets), versions(hit.places[0].silent))
        for hit in ask(store, questions.Search, q=text).hits
    ]


def versions(targets):
    return " ".join(str(target.version) for target in targets)


@pytest.mark.parametrize(
    ("pasted", "closeness"),
    [
        ("nodes n1 NOT responding", "exact"),
        ("error: Nodes gpu017 not responding, setting DOWN", "same"),
        ("error: Nodes alpha not responding, setting DOWN", "same"),
        ("Nodes gpu[01-04] not responding", "same"),
        ("Dec 25 18:43:01 head slurmctld[812]: error: Nodes c7 not responding, setting DOWN", "same"),
        ("error: Nodes n1 not responding, setting DRAIN", "similar"),
        ("error: Nodes n1 now responding, setting DOWN", "similar"),
        ("error: Nodes n1 responding, setting DOWN", "similar"),
        ("error: Nodes n1 not responding, setting DOWN again", "similar"),
    ],
)
def test_the_same_message_from_another_host_is_told_from_a_different_message(store, pasted, closeness):
    measure(store, "one", {"gnu@9.1": prints(NOT_RESPONDING)})
    assert found(store, pasted) == [(closeness, NOT_RESPONDING, "9.1", "")]


@pytest.mark.parametrize("text", ["error: disk is full now", "error: disk is full today", "step: error: disk is full"])
def test_a_version_that_prints_the_text_after_a_prefix_is_not_called_silent(store, text):
    line = "error: disk is full now"
    measure(store, "one", {"gnu@9.1": prints(line), "gnu@9.4": prints(f"step: {line}"), "gnu@9.7": prints("fine")})
    hits = found(store, text)
    assert sorted(hit[2] for hit in hits) == ["9.1", "9.4"]
    assert all(hit[3].endswith("9.7") and "9.4" not in hit[3] for hit in hits)


@pytest.mark.parametrize("newline", ["\n", " "])
@pytest.mark.parametrize(
    ("text", "closeness"), [("İS not  Responding", "exact"), ("node c7 İs not responding", "same")]
)
def test_a_line_in_the_middle_of_a_large_output_is_found(store, newline, text, closeness):
    output = f"Straße\n{NUMBERS}node n1 İs not\tresponding\n{NUMBERS}".replace("\n", newline)
    measure(store, "one", {"gnu@9.1": prints(output), "gnu@9.7": prints(NUMBERS)})
    [hit] = found(store, text)
    assert (hit[0], hit[2:]) == (closeness, ("9.1", "9.7"))
    assert "node n1 İs not\tresponding" in hit[1][:600]
    assert not ask(store, questions.Search, q=text).in_part


def test_a_search_reads_only_the_lines_of_a_large_output_that_it_needs(store, monkeypatch):
    measure(store, "one", {"gnu@9.1": prints(f"{NUMBERS}only this test has this line\n")})
    read, shape_of = [], search_index.shape_of
    monkeypatch.setattr(search_index, "shape_of", lambda line: read.append(line) or shape_of(line))
    assert [hit[1] for hit in found(store, "19999")] == read == ["19999"]
    monkeypatch.setattr(search_index, "pick_lines", lambda *_: pytest.fail("an output without the words was scanned"))
    assert found(store, "unrecognized option") == []


def test_common_words_do_not_hide_a_rare_line(store):
    output = "error: all is well\n" * 5000 + "error: quota exceeded on n1\n"
    measure(store, "one", {"gnu@9.1": prints(output)})
    assert [hit[0] for hit in found(store, "error: quota exceeded on c7")] == ["same"]


def test_an_answer_names_the_cells_that_it_searched_only_in_part_and_calls_none_of_them_silent(store):
    many = "disk on fire\n" * (10 * MAX_PICKED_LINES)
    measure(store, "one", {"gnu@9.1": prints("no disk is on line"), "gnu@9.4": prints(many), "gnu@9.7": prints("")})
    samples.run(store, {"gnu@9.7": prints("cut")}, samples.reproducer(id="sample/cut"), {"limits_hit": (Limit.OUTPUT,)})
    assert found(store, "no disk is on line") == [("exact", "no disk is on line", "9.1", "9.7")]
    answer, formats = ask(store, questions.Search, q="no disk is on line"), FORMATS[questions.Search]
    in_part = formats.document(answer)["searched_in_part"]
    assert [each["targets"] for each in in_part] == [["gnu@9.4"], ["gnu@9.7"]]
    markdown = formats.printed(answer, "markdown").text
    assert "2 of them searched only in part" in markdown
    assert all(each["reason"] in markdown for each in in_part)
