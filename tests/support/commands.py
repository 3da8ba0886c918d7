"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path


class Crossver:
    def __init__(self, folder, program=None, **settings):
        self.folder = folder
        self.program = program or Path(sys.executable).with_name("crossver")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("CROSSVER_") or k == "CROSSVER_CACHE"}
        self.env = inherited | {"CROSSVER_HOME": str(folder / "home")} | settings

    def __call__(self, *arguments, code=0, **options):
        command = [self.program, *arguments]
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True, **options)
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def json(self, *arguments, code=0):
        return json.loads(self(*arguments, "--format", "json", code=code).stdout)

    def write(self, name, body, header=""):
        """A reproducer in the folder `cases`."""
        lines = ["/// crossver", *map(str.strip, header.strip().splitlines()), "///"] if header else []
        path = self.folder / "cases" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"# {line}\n" for line in lines) + body + "\n")
        return f"cases/{name}"

    def retire_forky(self):
        """Debian's testing suite moves. Without it, every version is one that a test may name."""
        home = Path(self.env["CROSSVER_HOME"])
        home.mkdir()
        (home / "crossver.toml").write_text('[[source]]\nname = "forky"\nretired = true\n')

    @contextmanager
    def started(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        command = [self.program, *arguments]
        with subprocess.Popen(
            command, env=self.env, cwd=self.folder, text=True, start_new_session=True, **options
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    @contextmanager
    def serving(self, *arguments):
        """Yields the address of the pages."""
        with self.started("serve", "--port", "0", *arguments) as server:
            announced = server.stderr.readline()
            assert "http://127.0.0.1:" in announced, announced + server.stderr.read()
            yield next(word for word in announced.split() if word.startswith("http"))


def processes_with(word):
    """The ids of the processes that have this among their arguments."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if word.encode() in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
        except OSError:
            continue
    return found
