"""Measures the catalogue entries that a page asks for, and writes their tables into it.

A page asks by tag, with a line <!-- tables: TAG --> and, below it, a line <!-- end of tables -->.
Names after the tag come first, in that order. With no PAGES, it rewrites every page in docs/findings/.
"""

import os
import platform
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import click

from crossver.app.reproducers.loading import catalogue
from crossver.render.exit_codes import ExitCode

PAGES = Path(__file__).resolve().parent.parent / "docs/findings"
SLOT = re.compile(r"^(<!-- tables: ([^\n]+) -->\n).*?^(<!-- end of tables -->)$", re.MULTILINE | re.DOTALL)


@click.command(help=__doc__)
@click.argument("pages", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--jobs", type=click.IntRange(1), help="Cells at once.")
def findings(pages: tuple[Path, ...], jobs: int | None) -> None:
    for page in pages or sorted(PAGES.glob("*.md")):
        tables = {slot[2]: measured(slot[2], jobs) for slot in SLOT.finditer(page.read_text())}
        if tables:
            # Read again: its prose may have been edited during the run.
            page.write_text(filled(page.read_text(), tables))
            click.echo(f"wrote {page}", err=True)
        elif pages:
            raise click.ClickException(f"{page} asks for no tables")


def filled(page: str, tables: dict[str, str]) -> str:
    return SLOT.sub(lambda slot: f"{slot[1]}\n{tables[slot[2]]}\n{slot[3]}", page)


def measured(asked: str, jobs: int | None) -> str:
    tag, *first = asked.split()
    tagged = [reproducer for reproducer in catalogue() if tag in reproducer.tags]
    if not tagged:
        raise click.ClickException(f'no catalogue entry has the tag "{tag}"')
    stems = [reproducer.id.partition("/")[2] for reproducer in tagged]
    names = [f"catalogue/{stem}" for stem in dict.fromkeys([*(stem for stem in first if stem in stems), *stems])]
    started = time.monotonic()
    crossver("run", *names, *(["--jobs", str(jobs)] if jobs else []))
    minutes = (time.monotonic() - started) / 60
    rows = sum(len(reproducer.rows) for reproducer in tagged)
    return (
        f"Written by `make findings` on {datetime.now(UTC):%Y-%m-%d}, from a run of the {rows} rows tagged `{tag}`. "
        f"It took {minutes:.1f} minutes{f' with `--jobs {jobs}`' if jobs else ''} on {hardware()}, "
        f"at a load average of {os.getloadavg()[1]:.0f}.\n\n{crossver('table', *names, '--format', 'markdown')}"
    )


def crossver(*arguments: str) -> str:
    """Returns the output. Exit code 1 is accepted, because a failed expectation is a finding too."""
    done = subprocess.run([sys.executable, "-m", "crossver", *arguments], stdout=subprocess.PIPE, text=True)
    if done.returncode not in (ExitCode.DONE, ExitCode.FAILED):
        raise click.ClickException(f'"crossver {arguments[0]}" exited {done.returncode}, so the page is left as it was')
    return done.stdout


def hardware() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{len(os.sched_getaffinity(0))} cores ({model[1] if model else platform.machine()})"


if __name__ == "__main__":
    findings()
