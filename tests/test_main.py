import subprocess
import sys

COUNT_UNCOLLECTED_CYCLES = """
import weakref
from crossver.main import postpone_first_collection

class Cycle:
    def __init__(self):
        self.me = self

postpone_first_collection()
start_up = [[] for _ in range(300_000)]
alive, most = weakref.WeakSet(), 0
for _ in range(100_000):
    alive.add(Cycle())
    most = max(most, len(alive))
print(most)
"""


def test_garbage_does_not_pile_up_once_a_command_has_started():
    assert int(subprocess.check_output([sys.executable, "-c", COUNT_UNCOLLECTED_CYCLES])) < 10_000
