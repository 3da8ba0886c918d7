import pytest


@pytest.mark.real
def test_a_selector_of_another_subject_is_not_dropped_silently(crossver):
    said = crossver("ask", "ls", "--on", "gnu@9.7", "--on", "slurm@24.11").stderr
    assert "note: slurm@24.11 is left out, because the subject is coreutils" in said
