"""What `--repeat` offers for a cell that really is flaky."""

import pytest

pytestmark = pytest.mark.real

REPEATED = ("--on", "gnu@9.7", "--repeat", "4")


def pieces(answer):
    return [f"{paragraph}\n" for paragraph in answer.split("\n\n") if paragraph.startswith("# ")]


def assert_steady(crossver, path, stdout, *options):
    [cell] = crossver.json("run", path, *REPEATED, *options)["cells"]
    assert (cell["flaky"], cell["stdout"]) == (False, stdout)


def test_a_script_with_no_header_is_offered_a_whole_one(crossver):
    body = 'echo "copied 3 files at $(date +%s.%N) to $(mktemp -u out.XXXXXXXXXX)"; date -d 2001-02-03 +%s'
    path = crossver.write("copy.sh", body)
    answer = crossver("run", path, *REPEATED).stdout
    assert "gnu@9.7 stdout line 1: copied 3 files at {1" in answer
    [header] = pieces(answer)
    (crossver.folder / path).write_text(header + body)
    assert_steady(crossver, path, "copied 3 files at <number> to out.<random>\n981158400\n")


@pytest.mark.long
def test_the_offered_header_keeps_a_fitted_cluster(crossver):
    body = "srun -p compute date +%N"
    path = crossver.write("fitted.sh", body)
    [header] = pieces(crossver("run", path, "--on", "slurm@24.11", "--repeat", "3").stdout)
    (crossver.folder / path).write_text(header + body)
    assert crossver.json("run", path, "--on", "slurm@24.11")["cells"][0]["stdout"] == "<number>\n"


def test_an_offer_goes_into_a_header_that_has_tables_and_says_where_it_cannot_help(crossver):
    body = '[ "$HOW" = exits ] && exit "$(shuf -i 1-255 -n 1)"\n(seq -f "n%g up" 9; date "+took %N ns") | shuf'
    path = crossver.write("order.sh", body, 'title = "order"\n[params]\nHOW = ["shuffles", "exits"]')
    answer = crossver("run", path, *REPEATED).stdout
    assert "gnu@9.7 HOW=exits exit code: {" in answer
    assert "No mask can help" in answer
    first, last = pieces(answer)
    text = (crossver.folder / path).read_text()
    text = text.replace("# /// crossver\n", f"# /// crossver\n{first}").replace("# ///\n", f"{last}# ///\n")
    (crossver.folder / path).write_text(text)
    lines = [*(f"n{number} up\n" for number in range(1, 10)), "took <number> ns\n"]
    assert_steady(crossver, path, "".join(lines), "--param", "HOW=shuffles")
