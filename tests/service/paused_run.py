"""A run that stands still half-way until the test lets it go on, so that no fault can miss it."""

import os
import secrets
import signal
from contextlib import suppress

from tests.service.deployment import PATIENCE
from tests.support.commands import processes_with
from tests.support.servers import wait_until


class PausedRun:
    """Cell N prints N. Those in `gates` first sleep, on each attempt, until they are let through.

    The gates come before a worker has seen enough quick cells to claim several at once. Unless `silent`, the shell
    says so when a sleep is killed, and the cell is then measured again.
    """

    def __init__(self, site, gates=(11, 12), size=100, name="batch", target="gnu@9.1", silent=True):
        self.site, self.size, self._name = site, size, name
        self._mark = f"0.{secrets.randbelow(10**15):015}"
        on = f"subject = '{'slurm' if 'slurm' in target else 'coreutils'}'\ntargets = ['{target}']"
        header = f"{on}\ntimeout = 600\n[params]\nN = {[str(n) for n in range(1, size + 1)]}"
        gate = f"case $N in {'|'.join(map(str, gates)) or 'none'}) sleep 600 {self._mark};; esac"
        gate += " 2>/dev/null" * silent
        self.file = site.crossver.write(f"{name}.sh", f'{gate}\necho "$N"', header)

    @property
    def run(self):
        """The first run that its site was asked for."""
        return self.site.events("RunRequested")[0]["run"]

    def recorded(self):
        return self.site.events("OutcomeRecorded", self.run)

    def held(self):
        """The process ids of the sleeps."""
        return processes_with(self._mark)

    def holds(self, count):
        wait_until(lambda: len(self.held()) == count, PATIENCE, f"{count} cells at their gates")

    def stands_midway(self, slots=2):
        self.holds(slots)
        assert 0 < len(self.recorded()) < self.size - slots

    def let_through(self):
        for pid in self.held():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)

    def ends_with_each_cell_once(self):
        run = self.run
        wait_until(lambda: self.let_through() or self.site.events("RunEnded", run), PATIENCE, "the run's end")
        ended = self.site.ending(run)
        assert (ended["state"], ended["errors"]) == ("finished", 0)
        recorded = sorted((int(event["cell"]["params"]["N"]), event["status"]) for event in self.recorded())
        assert recorded == [(n, "completed") for n in range(1, self.size + 1)]
        assert not self.site.rows("SELECT 1 FROM queue WHERE run = :run", run=run)
        assert "all sound" in self.site.crossver("events", "verify").stdout

    def is_answered_by(self, answer):
        printed = sorted((int(cell["params"]["N"]), cell["stdout"], cell["stderr"]) for cell in answer["cells"])
        assert printed == [(n, f"{n}\n", "") for n in range(1, self.size + 1)]


def still_fills(site, slots=2):
    """A run that is under way needs no broker. A new one shows that each slot can still be woken."""
    batch = PausedRun(site, gates=range(1, slots + 1), size=slots, name="afterwards")
    asking = site.start("run", batch.file)
    batch.holds(slots)
    batch.let_through()
    asking.ends()
