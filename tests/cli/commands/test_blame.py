import pytest

from tests.support.commands import Crossver

pytestmark = pytest.mark.real

SAME_SUITE = ("--on", "uutils@0.0.30", "--against", "gnu@9.7")
TWO_SUITES = ("--on", "gnu@9.7", "--against", "busybox@1.30")
COREUTILS = 'subject = "coreutils"'
FORTY = """
    base64 basename cat chmod cp cut date dd df dirname du env expand expr factor fold id ln ls md5sum mkdir mv nl od
    paste readlink realpath rm seq sha1sum sha256sum sort stat tac tail touch tr uniq wc head
"""
IS_GNU = 'is_gnu() { case $("$1" --version 2>&1) in *"GNU coreutils"*) ;; *) return 1 ;; esac; }'


def blame(crossver, body, *arguments, header="", code=0):
    path = crossver.write("case.sh", f"{IS_GNU}\n{body}", f"{COREUTILS}\n{header}")
    return crossver.json("blame", path, *arguments, code=code)


@pytest.mark.smoke
def test_one_tool_among_40_is_named_in_12_measurements_and_nothing_is_recorded(crossver):
    # Every tool's call differs, so the traces do not give the answer away.
    body = f"for tool in {' '.join(FORTY.split())}; do is_gnu $tool; done; is_gnu head"

    found = blame(crossver, body, *SAME_SUITE)

    assert (found["schema"], found["tools"], found["conclusion"]) == (1, ["head"], "found")
    assert found["measurements"] <= 12
    assert not list((crossver.folder / "home").glob("store.db"))


def test_a_pair_that_only_differs_together_is_found_across_suites(crossver):
    found = blame(crossver, "seq 3 | sort; is_gnu head && is_gnu tail", *TWO_SUITES)

    assert found["tools"] == ["head", "tail"]


def test_swapping_and_tracing_leave_names_streams_and_signals_alone(crossver):
    body = """
        ls --garbage; /bin/ls --garbage 2>&1 | cat
        yes | head -1; echo "${PIPESTATUS[@]}"
        seq 3 >file; { head -1; cat; } <file; seq 2 >>file; cat file; echo x | cat >/dev/full
        timeout 0.1 sleep 9; echo $?
        env bash -c 'kill -TERM $$'; echo $?
        env sh -c '{ sleep 0.1; echo late; } &' | cat
        env env | grep -c LD_
    """

    found = blame(crossver, body, *TWO_SUITES)

    assert found["conclusion"] == "found"
    assert not [note for note in found["notes"] if "traced" in note]
    calls = [each["on"] for each in found["calls"] if each["tool"] == "ls"]
    assert [(each["arguments"], each["exit_code"]) for each in calls] == [(["--garbage"], 2)] * 2
    assert calls[0]["stderr"].startswith("ls: unrecognized")
    assert calls[1]["stdout"].startswith("/bin/ls: unrecognized")


def test_a_tool_that_one_side_lacks_is_a_difference_even_if_it_is_never_called(crossver):
    path = crossver.write("case.sh", "command -v numfmt", COREUTILS)

    text = crossver("blame", path, "--on", "busybox@1.37", "--against", "gnu@9.5").stdout

    assert "The difference comes from numfmt." in text
    assert "busybox@1.37.0 has no numfmt." in text


def test_differences_in_build_and_setup_are_found(crossver):
    header = 'build = "wc --version >built"\nsetup = "tac --version >set-up"'

    assert blame(crossver, "grep -c GNU built set-up", *SAME_SUITE, header=header)["tools"] == ["tac", "wc"]


@pytest.mark.parametrize(
    ("body", "conclusion", "code"),
    [
        ("echo $BASH_VERSION | cat", "no-tool", 0),
        ("echo $BASH_VERSION; is_gnu head", "partly", 3),
        ("readlink /usr/bin/head; echo $BASH_VERSION", "disturbed", 3),
    ],
)
def test_it_says_so_when_the_tools_do_not_explain_a_difference(crossver, body, conclusion, code):
    found = blame(crossver, body, *TWO_SUITES, code=code)

    assert (found["conclusion"], found["tools"]) == (conclusion, ["head"] * (conclusion == "partly"))


def test_each_differing_check_gets_its_own_tools_and_a_flaky_one_does_not_hide_them(crossver):
    body = """
        report() { "${@:2}" && echo "ok - $1" || echo "not ok - $1"; }
        report first is_gnu head; report second is_gnu tail; report third is_gnu head; report same true
        echo "ok - at $(date +%N)"; echo 1..5
    """
    header = 'checks = "tap"'

    found = blame(crossver, body, *SAME_SUITE, header=header, code=3)
    one = blame(crossver, body, *SAME_SUITE, "--check", "second", header=header)

    blamed = [(each["tools"], each["checks"]) for each in found["findings"] if each["conclusion"] != "flaky"]
    assert blamed == [(["head"], ["first", "third"]), (["tail"], ["second"])]
    assert (one["tools"], one["check"]) == (["tail"], "second")
    misspelt = crossver("blame", "cases/case.sh", *SAME_SUITE, "--check", "secnod", code=2)
    assert 'did you mean "second"' in misspelt.stderr


def test_markdown_shows_the_chosen_row_and_keeps_output_as_text(crossver):
    path = crossver.write("case.sh", "$TOOL '--<b>'", f'{COREUTILS}\n[params]\nTOOL = ["ls", "wc"]')

    assert "choose, as in --param" in crossver("blame", path, *SAME_SUITE, code=2).stderr
    text = crossver("blame", path, *SAME_SUITE, "--param", "TOOL=wc", "--format", "markdown").stdout

    assert "The difference comes from wc" in text
    assert "`$ wc '--<b>'`" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("ls-garbage", "--on", "uutils", "--against", "gnu@9.7"), "targets; choose one of uutils@0.0.17"),
        (("healthy-job", *SAME_SUITE), "is about slurm"),
    ],
)
def test_a_wrong_call_names_the_next_step(crossver, arguments, message):
    assert message in crossver("blame", *arguments, code=2).stderr


def test_it_does_not_go_through_a_service(tmp_path):
    remote = Crossver(tmp_path, CROSSVER_URL="http://127.0.0.1:1")

    assert "works on this machine" in remote("blame", "ls-garbage", *SAME_SUITE, code=2).stderr


@pytest.mark.parametrize(
    ("body", "header", "reason"),
    [
        ("ls --garbage", 'setup = "absent-program"', '"setup" failed'),
        ("seq 200000; ls --garbage 2>&1; true", "", "cut at its cap"),
        ("true", 'checks = "report.xml"', "did not end properly"),
    ],
)
def test_targets_that_could_not_be_compared_are_not_called_alike(crossver, body, header, reason):
    found = blame(crossver, body, *SAME_SUITE, header=header, code=3)

    assert (found["conclusion"], found["measurements"]) == ("not-measured", 2)
    assert reason in found["reason"]


def test_a_difference_that_comes_from_packaging_has_its_caveat(crossver):
    body = "touch f; setfacl -m u:0:r f; ls -l f | cut -c 1-11"

    found = blame(crossver, body, "--on", "gnu@9.5", "--against", "gnu@9.7")

    assert (found["tools"], [each["kind"] for each in found["on"]["caveats"]]) == (["ls"], ["acl"])
