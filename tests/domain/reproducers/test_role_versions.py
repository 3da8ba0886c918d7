"""`[slurm] versions` in a header."""

import pytest

from tests.domain.reproducers.headers import read, refusal, script


def test_a_row_fills_in_the_versions_of_roles_and_nodes():
    toml = 'params.OLD = ["22.05"]\nslurm.nodes = 2\nslurm.versions = { clients = "slurm@${OLD}", n2 = "slurm@latest" }'
    reproducer = read(script(toml))
    assert reproducer.script.slurm.versions_in(reproducer.rows[0]) == {"clients": "slurm@22.05", "n2": "slurm@latest"}


def test_the_versions_are_part_of_the_revision_unless_there_are_none():
    plain, empty, mixed = (
        read(script(f'subject = "slurm"\n{line}')).script.revision
        for line in ("", "slurm.versions = {}", 'slurm.versions = { nodes = "slurm@24.11" }')
    )
    assert plain == empty != mixed


@pytest.mark.parametrize(
    ("versions", "words"),
    [
        ('{ node = "slurm@24.11" }', '"node" is neither a role nor a node; did you mean "nodes"?'),
        ('{ n2 = "slurm@24.11" }', '"n2" is neither a role nor a node'),
        ('{ accounting = "slurm@24.11" }', "set accounting = true"),
        ('{ nodes = "slurm" }', "is not one version of Slurm"),
        ('{ nodes = "slurm@22.05..24.11" }', "is not one version of Slurm"),
        ('{ nodes = "gnu@9.1" }', "is not one version of Slurm"),
        ('{ nodes = "24.11" }', "24.11"),
        ('{ nodes = "${OLD}" }', "OLD"),
        ("{ nodes = 24.11 }", "nodes"),
        ('"slurm@24.11"', "versions"),
    ],
)
def test_a_wrong_version_is_refused_at_its_line(versions, words):
    message = refusal(script(f'subject = "slurm"\nslurm.versions = {versions}'))
    assert message.startswith("job.sh:4: ")
    assert words in message
