"""Small sites, written inline."""

from crossver.domain.reproducers.header import read_reproducer
from crossver.domain.reproducers.header.includes import reader_of
from crossver.domain.reproducers.model import Include

HEAD = "ClusterName=Lab\nSlurmctldHost=head\n"
NODES = "NodeName=cn[01-40] CPUs=4\nPartitionName=batch Nodes=ALL Default=YES\n"
ACCOUNTING = "AccountingStorageType=accounting_storage/slurmdbd\n"


def script(body="srun true", slurm="", keys=""):
    lines = ["/// crossver", 'subject = "slurm"', *keys.splitlines(), "[slurm]", 'site = "lab"', *slurm.splitlines()]
    return "".join(f"# {line}\n" for line in (*lines, "///")) + f"{body}\n"


def as_bytes(content):
    return content.encode() if isinstance(content, str) else content


def reproducer(conf=HEAD + NODES, files=None, **parts):
    """`files` are those beside slurm.conf."""
    folder = [Include(f"lab/{name}", as_bytes(text)) for name, text in {"slurm.conf": conf, **(files or {})}.items()]
    content = script(**parts).encode()
    return read_reproducer(content, where="job.sh", id="cases/job", subject=None, read_includes=reader_of(folder, ""))


def write(folder, files, **parts):
    """Writes the site and its script into the folder, and returns the script's path."""
    for name, content in files.items():
        path = folder / "lab" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
    (folder / "job.sh").write_text(script(**parts))
    return folder / "job.sh"
