"""The keys with which a header brings a project."""

import pytest

from tests.domain.reproducers.headers import read, refusal, script


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("TAP", "tap"), ("./tap", "./tap"), (" ./out/*.xml", "out/*.xml"), ("/case/report.xml", "report.xml")],
)
def test_checks_are_read_as_people_type_them(typed, meant):
    assert read(script(f'checks = "{typed}"')).script.checks == meant


def test_the_order_of_packages_is_no_part_of_the_revision():
    one, other = (read(script(f"pypi = {names}\nconda = {names}")) for names in (["a", "b>=1"], ["b>=1", "a"]))
    assert one.script.revision == other.script.revision != read(script("")).script.revision


def test_a_build_may_use_a_variable_of_its_own_that_has_a_parameters_name():
    assert read(script('build = "CC=gcc; $CC $CCX a.c"\n[params]\nCC = ["a"]')).script.build


@pytest.mark.parametrize(
    ("toml", "cause"),
    [
        ("checks = true", 'write "tap" for TAP on stdout'),
        ('checks = "junit"', 'as in "report.xml"'),
        ('checks = "/tmp/report.xml"', "a path in the work directory"),
        ('checks = "../report.xml"', "a path in the work directory"),
        ('checks = "$OUT.xml"', "no variables"),
        ('checks = "out/"', 'write "out/*.xml"'),
        ('pypi = "requirements.txt"', "is a file"),
        ('pypi = "-r x"', 'is not valid for "pypi"'),
        ('conda = "bioconda::samtools"', "the channel is conda-forge"),
        ('build = "make CC=${CC}"\n[params]\nCC = ["a"]', 'has no $CC; move that command to "setup"'),
        ('build = "make CC=$CC"\n[params]\nCC = ["a"]', "has no $CC"),
        ("vm = false\n[slurm]\ncgroups = true", "needs a virtual machine"),
    ],
)
def test_a_wrong_key_is_refused_on_its_line_with_the_next_step(toml, cause):
    message = refusal(script(toml))
    assert message.startswith("job.sh:3: ")
    assert cause in message
