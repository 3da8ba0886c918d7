"""`rehearse`."""

from pathlib import Path

import click

from crossver.app.queries.questions import ShowRehearsal
from crossver.app.rehearsals.generating import read_site
from crossver.cli import options
from crossver.cli.output import print_rendered
from crossver.domain.errors import InputError
from crossver.domain.rehearsals.model import check_versions
from crossver.domain.targets.typed_selectors import read_selector
from crossver.render.exit_codes import ExitCode
from crossver.wiring import Wiring


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path), required=False)
@click.option("--from", "old", metavar="SEL", help="The version that you run, as in slurm@24.11.")
@click.option("--to", "new", metavar="SEL", help="The version that you want, as in slurm@latest.")
@click.option(
    "--job",
    "job_files",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Run this batch script before, midway and after. Repeat it for more.",
)
@click.option("--vm", is_flag=True, help="Keep the site's cgroup settings, by running its cluster in virtual machines.")
@click.option("--report", "run", metavar="RUN", help="Print the report of an earlier rehearsal, and measure nothing.")
@options.jobs
@options.format
@click.option("--full", is_flag=True, help="Print every replacement, and all of each output.")
@click.pass_obj
def rehearse(
    wiring: Wiring,
    folder: Path | None,
    old: str | None,
    new: str | None,
    job_files: tuple[Path, ...],
    vm: bool,
    run: str | None,
    jobs: int | None,
    format: str,
    full: bool,
) -> ExitCode:
    """Try the upgrade of the cluster whose slurm.conf is in DIR.

    Exits 1 for a blocker, and 3 if something could not be tried.

    \b
      crossver rehearse /etc/slurm --from slurm@24.11 --to slurm@latest --job train.sbatch
    """
    if run and (folder or old or new or job_files or vm):
        raise InputError(
            "--report prints a rehearsal that was recorded; leave out the folder, the versions, the jobs and --vm"
        )
    if not run:
        if not (folder and old and new):
            raise InputError("give a folder and two versions, as in: /etc/slurm --from slurm@24.11 --to slurm@latest")
        versions = read_selector(old), read_selector(new)
        check_versions(*versions)
        run = wiring.backend.rehearse(read_site(folder, job_files, vm=vm), *versions, jobs)
    code = print_rendered(wiring.backend.answer(ShowRehearsal(run=run), format, full))
    if format == "text":
        where = f"{page}; " if (page := wiring.backend.page_of(run, "rehearsals")) else ""
        again = f'"crossver rehearse --report {run}" prints this again'
        more = "" if full else "; --full and --format markdown list the replacements"
        click.secho(f"{where}{again}{more}", err=True, dim=True)
    return code
