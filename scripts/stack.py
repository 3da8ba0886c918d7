"""Runs the service without containers: PostgreSQL, Redis, web, beat and a worker, all on loopback."""

import argparse
import fcntl
import json
import os
import pwd
import secrets
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import platformdirs

CROSSVER = Path(sys.executable).with_name("crossver")
START_SECONDS = 120
STOP_SECONDS = 30
POLL_SECONDS = 0.1


class StackError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Access:
    """How to reach a server. It is saved, so that a shell's settings for the stack still work after a restart."""

    port: int
    password: str


class Processes:
    """The stack's processes, each with a log in its folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = dict(os.environ)
        self.interrupted = False
        self._running: dict[str, tuple[subprocess.Popen[bytes], signal.Signals]] = {}

    def start(
        self, name: str, *argv: str | Path, user: str | None = None, stop: signal.Signals = signal.SIGTERM
    ) -> None:
        become = [f"--reuid={user}", f"--regid={pwd.getpwnam(user).pw_gid}", "--clear-groups"] if user else []
        with self.log(name).open("ab") as log:
            process = subprocess.Popen(
                # The kernel stops it if this script is killed.
                ["setpriv", *become, f"--pdeathsig={stop.name}", *argv],
                # A server's account may be unable to enter this folder, but a relative CROSSVER_CONFIG needs it.
                cwd=self.folder if user else None,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                # Ctrl-C reaches only this script, which stops the servers last.
                start_new_session=True,
            )
        self._running[name] = process, stop

    def run(self, name: str, *argv: str | Path, user: str | None = None) -> None:
        self.start(name, *argv, user=user)
        process, _ = self._running[name]
        while process.poll() is None:
            self._pause()
        del self._running[name]
        if process.returncode:
            raise self._failure(name, f"failed with code {process.returncode}")

    def await_ready(self, name: str, ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            self.watch()
            if time.monotonic() > deadline:
                raise self._failure(name, f"was not ready after {START_SECONDS} s")

    def succeeds(self, *argv: str | Path, **env: str) -> bool:
        return subprocess.run(argv, env=self.env | env, capture_output=True, check=False).returncode == 0

    def watch(self) -> None:
        self._pause()
        for name, (process, _) in self._running.items():
            if process.poll() is not None:
                raise self._failure(name, f"ended with code {process.returncode}")

    def stop(self) -> None:
        """Stops the newest process first, because a worker needs the servers to give its cells back."""
        for name, (process, stop) in reversed(self._running.items()):
            process.send_signal(stop)
            try:
                process.wait(STOP_SECONDS)
            except subprocess.TimeoutExpired:
                say(f"{name} did not stop in {STOP_SECONDS} s, and is killed")
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def log(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def _pause(self) -> None:
        time.sleep(POLL_SECONDS)
        if self.interrupted:
            raise KeyboardInterrupt

    def _failure(self, name: str, what: str) -> StackError:
        last = self.log(name).read_text(errors="replace").splitlines()[-10:]
        return StackError("\n  ".join([f"{name} {what}; {self.log(name)} ends:", *last]))


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def write_private(path: Path, text: str, owner: str | None = None) -> None:
    draft = path.with_name(f"{path.name}.new")
    draft.touch(0o600)
    draft.write_text(text)
    if owner:
        shutil.chown(draft, owner)
    draft.replace(path)


def free_port(wanted: int) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", wanted))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])


def access_to(folder: Path, name: str) -> Access:
    path = folder / f"{name}.json"
    access = Access(**json.loads(path.read_text())) if path.exists() else Access(0, secrets.token_hex(24))
    access = replace(access, port=free_port(access.port))
    write_private(path, json.dumps(asdict(access)))
    return access


def server_folder(processes: Processes, name: str) -> tuple[Path, str | None]:
    """Returns a server's folder, and the account to run it as if this script runs as root.

    PostgreSQL refuses to run as root, and Redis does not need to.
    """
    home = processes.folder / name
    home.mkdir(0o700, exist_ok=True)
    if os.geteuid() != 0:
        return home, None
    if home.stat().st_uid == 0:
        shutil.chown(home, name if any(account.pw_name == name for account in pwd.getpwall()) else "nobody")
    user = home.owner()
    if not processes.succeeds("setpriv", f"--reuid={user}", "test", "-w", home):
        raise StackError(f"{name} runs as {user}, who cannot reach {home}; choose another --folder")
    return home, user


def postgres_programs(data: Path) -> Path:
    """Finds the programs of the major version that made the data, or the newest if there is no data yet."""
    made_by = data / "PG_VERSION"
    major = made_by.read_text().strip() if made_by.exists() else "[0-9]*"
    if installed := list(Path("/usr/lib/postgresql").glob(f"{major}/bin/initdb")):
        return max(installed, key=lambda path: float(path.parts[-3])).parent
    if on_path := shutil.which("initdb"):
        return Path(on_path).parent
    raise StackError("PostgreSQL's server is not installed; `make stack` installs it")


def start_postgres(processes: Processes) -> str:
    access = access_to(processes.folder, "postgres")
    home, user = server_folder(processes, "postgres")
    data, draft, password = home / "data", home / "draft", home / "password"
    programs = postgres_programs(data)
    if not data.exists():
        # The data is made under another name, so that an interrupted start leaves no half-made database.
        shutil.rmtree(draft, ignore_errors=True)
        write_private(password, access.password, user)
        options = "--username=crossver", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"
        processes.run("initdb", programs / "initdb", *options, draft, user=user)
        password.unlink()
        draft.rename(data)
    address = "-h", "127.0.0.1", "-p", str(access.port)
    # On SIGTERM it would wait for every client to leave.
    processes.start("postgres", programs / "postgres", "-D", data, *address, "-k", "", user=user, stop=signal.SIGINT)
    processes.await_ready("postgres", lambda: processes.succeeds(programs / "pg_isready", *address, "-U", "crossver"))
    return f"postgresql://crossver:{access.password}@127.0.0.1:{access.port}/postgres"


def start_redis(processes: Processes) -> str:
    if not (shutil.which("redis-server") and shutil.which("redis-cli")):
        raise StackError("Redis is not installed; `make stack` installs it")
    access = access_to(processes.folder, "redis")
    home, user = server_folder(processes, "redis")
    # The password goes in a file, because any user can read a command line.
    settings = f"bind 127.0.0.1\nport {access.port}\nrequirepass {access.password}\nappendonly yes\n"
    write_private(home / "redis.conf", settings, user)
    processes.start("redis", "redis-server", home / "redis.conf", "--dir", home, user=user)
    ping = "redis-cli", "-e", "-p", str(access.port), "ping"
    processes.await_ready("redis", lambda: processes.succeeds(*ping, REDISCLI_AUTH=access.password))
    return f"redis://:{access.password}@127.0.0.1:{access.port}/0"


def start_crossver(processes: Processes, port: int, concurrency: int | None) -> None:
    processes.run("migrate", CROSSVER, "migrate")
    commands = {
        "web": ["serve", "--port", str(port)],
        "beat": ["beat"],
        "worker": ["worker", *(["--concurrency", str(concurrency)] if concurrency else [])],
    }
    for name, arguments in commands.items():
        processes.start(name, CROSSVER, *arguments)
    processes.await_ready("web", lambda: listening(port))
    processes.await_ready("beat", lambda: processes.succeeds(CROSSVER, "beat", "--check"))
    processes.await_ready("worker", lambda: processes.succeeds(CROSSVER, "worker", "--check"))
    processes.watch()


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def serve(processes: Processes, port: int, concurrency: int | None, *, servers_only: bool) -> None:
    folder = processes.folder
    say(f"Starting the stack in {folder}")
    settings = {"CROSSVER_DATABASE_URL": start_postgres(processes), "CROSSVER_BROKER_URL": start_redis(processes)}
    write_private(folder / "env", "".join(f"export {name}={value}\n" for name, value in settings.items()))
    processes.env |= settings
    pointing = f"To point the commands at this stack, in another shell:\n  . {shlex.quote(str(folder / 'env'))}"
    if servers_only:
        say(f"PostgreSQL and Redis are running, with their logs in {folder / 'logs'}\n{pointing}")
    else:
        port = port or free_port(0)
        start_crossver(processes, port, concurrency)
        say(f"The pages are at http://127.0.0.1:{port}/ and the logs in {folder / 'logs'}\n{pointing}")
        say(f"  {shlex.quote(str(CROSSVER))} run ls-garbage")
    say("Ctrl-C stops it.")
    while True:
        processes.watch()


def parse_arguments() -> argparse.Namespace:
    # The servers' accounts cannot enter root's home.
    folder = Path("/var/lib/crossver-stack") if os.geteuid() == 0 else platformdirs.user_data_path("crossver-stack")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=folder, help="for the data, passwords and logs: %(default)s")
    parser.add_argument("--port", type=int, default=8765, help="of the pages: %(default)s; 0 picks a free one")
    parser.add_argument("--concurrency", type=int, metavar="N", help="how many cells the worker measures at once")
    parser.add_argument("--servers-only", action="store_true", help="start only PostgreSQL and Redis, as for a restore")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    processes = Processes(arguments.folder.expanduser().resolve())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # The handler only sets a flag, so that a second Ctrl-C cannot interrupt the shutdown.
        signal.signal(number, lambda *_: setattr(processes, "interrupted", True))
    try:
        processes.folder.mkdir(parents=True, exist_ok=True)
        (processes.folder / "logs").mkdir(0o700, exist_ok=True)
        try:
            fcntl.flock(os.open(processes.folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise StackError(
                f"a stack already runs in {processes.folder}; stop it, or choose another --folder"
            ) from None
        serve(processes, arguments.port, arguments.concurrency, servers_only=arguments.servers_only)
    except KeyboardInterrupt:
        return 0
    except (StackError, OSError) as error:
        say(f"stack: {error}")
    finally:
        processes.stop()
    return 1


if __name__ == "__main__":
    sys.exit(main())
