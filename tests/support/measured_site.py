"""A service whose every outcome was really measured, on versions that will never change."""

from contextlib import contextmanager
from dataclasses import dataclass

import requests

from tests.support.commands import Crossver

TOKEN = "a-token-that-is-long-enough"
HOSTILE = "<script>document.title='taken'</script><img src=x> `tick` | ``` [a](https://example.org) @someone"
ESCAPES = r"\033]0;taken\007\033[2J\342\200\256\000\377"

NEW_DRAIN = "Does a prolog that refuses 24.11 drain the node?"
_DRAINS_ONLY_ON_THE_NEWEST = rf"""
    title = "{NEW_DRAIN}"
    setup = '''printf '#!/bin/sh\nexit %s\n' "$(slurmd -V | grep -cF 24.11)" > prolog; chmod 755 prolog'''
    [slurm]
    conf = {{ Prolog = "/case/prolog" }}
"""


@dataclass
class Site:
    crossver: Crossver
    url: str
    before_the_edit: str


@contextmanager
def measured_site(folder):
    crossver = Crossver(folder, CROSSVER_TOKEN=TOKEN)
    crossver.retire_forky()
    crossver("demo", "--no-serve")
    crossver("run", crossver.write("upgrade.sh", "sbatch -Q --wrap true", _DRAINS_ONLY_ON_THE_NEWEST))
    crossver("run", crossver.write("chance.sh", "mktemp -u tmp.XXXXXXXX"), "--on", "gnu@9.1", "--repeat", "2")
    crossver("run", crossver.write("job-id.sh", "sbatch --wrap true"), "--on", "slurm@24.11")
    crossver("run", crossver.write("edited.sh", "echo first"), "--on", "gnu@9.1", "--on", "gnu@9.7")
    slow = "[[mask]]\nname = 'slow'\npattern = '(a|aa)+$'"
    crossver("run", crossver.write("erring.sh", f"echo {'a' * 200}!", slow), "--on", "gnu@9.1", code=3)
    with crossver.serving() as url:
        before = newest_moment(url)
    crossver("run", crossver.write("edited.sh", "echo second"), "--on", "gnu@9.7")
    title = f'title = "{HOSTILE}"\nlabel = "${{A}}"\ntags = ["{HOSTILE}"]\n[params]\nA = ["{HOSTILE}"]'
    for body in ("true", f"printf '%s{ESCAPES}\\n```\\n' \"$A\" | tee /dev/stderr; ls --garbage"):
        crossver("run", crossver.write("hostile.sh", body, title), "--on", "gnu@9.1", "--on", "uutils@0.0.17")
    with crossver.serving() as url:
        yield Site(crossver, url, before)


def newest_moment(url):
    return requests.get(f"{url}api/v1/events?limit=10000", timeout=60).json()["events"][-1]["occurred_at"]
