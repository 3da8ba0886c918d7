"""The keys of `[slurm]` that give a cluster what sites have."""

import pytest

from crossver.domain.errors import InputError
from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.model import ClusterSpec, Gpus


def cluster(*lines):
    text = "\n".join(["# /// crossver", "# [slurm]", *(f"# {line}" for line in lines), "# ///", "sinfo"])
    return read_reproducer(text.encode(), where="a.sh", id="a/b", subject=None, read_includes=None).script.slurm


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("memory = 4000", {"memory": 4000}),
        ('memory = "16G"', {"memory": 16384}),
        ('memory = "2 gb"', {"memory": 2048}),
        ('memory = "1500K"', {"memory": 2}),
        ("gpus = 2", {"gpus": (Gpus(2),)}),
        ('gpus = "2"', {"gpus": (Gpus(2),)}),
        ('gpus = "gpu:2"', {"gpus": (Gpus(2),)}),
        ('gpus = "a100:4"', {"gpus": (Gpus(4, "a100"),)}),
        ('gpus = "gpu:a100:2, 1g.5gb:1"', {"gpus": (Gpus(2, "a100"), Gpus(1, "1g.5gb"))}),
        ('names = ["gpu01", "gpu02"]', {"names": ("gpu01", "gpu02"), "nodes": 2}),
        ('qos = "long"', {"qos": ("long",), "accounting": True}),
        ("rest = true", {"rest": True, "accounting": True}),
        *((line, {}) for line in ("gpus = 0", "cpus = 2", "accounting = false", "users = []")),
    ],
)
def test_values_are_read_as_people_write_them(line, expected):
    assert cluster(line) == ClusterSpec(**expected)


def test_nodes_that_have_no_name_are_numbered_around_those_that_do():
    assert cluster("nodes = 3", 'names = ["n2"]').node_names == ["n2", "n1", "n3"]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (['memory = "1.5G"'], 'a size such as "16G"'),
        (['memory = "65T"'], 'up to "64T"'),
        (['gpus = "a100"'], '"a100:4"'),
        (['gpus = "2,a100:1"'], "a type of its own"),
        (['gpus = "a:9,b:8"'], "more than 16"),
        (['users = ["root"]'], "root and tester are there"),
        (['users = ["a;b"]'], "a login name"),
        (['names = ["ctl"]'], "a host name"),
        (['names = ["n[1-4]"]'], "a host name"),
        (['accounts = ["a b"]'], '"physics"'),
        (['names = ["a", "b"]', "nodes = 1"], '"nodes" is 1'),
        (["memory = 1", 'node_options = "realmemory=2"'], "remove one"),
        (['qos = ["long"]', "accounting = false"], "needs accounting"),
        (["rest = true", "accounting = false"], "needs accounting"),
        (['job_submit = "function slurm_job_submit() end"'], "the path of a Lua file"),
    ],
)
def test_a_wrong_value_is_refused_with_its_line_and_the_remedy(lines, cause):
    with pytest.raises(InputError, match=r"^a\.sh:3: ") as error:
        cluster(*lines)
    assert cause in str(error.value)
