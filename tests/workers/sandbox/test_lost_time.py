import pytest

from crossver_workers.sandbox.lost_time import Sample, lost_between
from crossver_workers.sandbox.rlimits import lowered_in


@pytest.mark.parametrize(
    ("threads", "width", "cpu", "lost"),
    [
        pytest.param([(0, 0)], 0, 0, 0, id="asleep"),
        pytest.param([(1, 0)], 1, 1, 0, id="busy on a quiet host"),
        pytest.param([(0.25, 0.75)], 1, 0.25, 0.75, id="busy on a busy host"),
        pytest.param([(0.1, 0.9)] * 20, 20, 2, 0, id="starving itself"),
        pytest.param([(0.025, 0.975)] * 20, 20, 0.5, 0.75, id="many processes on a busy host"),
        pytest.param([(0.01, 0.03)], 1, 0.25, 0.75, id="short children on a busy host"),
        pytest.param([(0.1, 0.05)], 1, 1, 0, id="short children on a quiet host"),
    ],
)
def test_the_share_of_a_second_that_is_lost_on_two_cores(threads, width, cpu, lost):
    after = Sample(2, cpu, width, {str(name): times for name, times in enumerate(threads)})
    assert lost_between(Sample(2), after, 1) == pytest.approx(lost)


@pytest.mark.parametrize(
    ("line", "lowered"),
    [
        ("Max cpu time              unlimited            unlimited            seconds", {}),
        ("Max cpu time              100                  3600                 seconds", {"cpu": 100}),
        ("Max stack size            8388608              unlimited            bytes", {}),
        ("Max stack size            8388608              8388608              bytes", {"stack": 8388608}),
        ("Max open files            1024                 4096                 files", {}),
        ("Max nice priority         0                    0", {}),
    ],
)
def test_only_a_limit_below_the_usual_one_is_named(line, lowered):
    assert lowered_in(line) == lowered
