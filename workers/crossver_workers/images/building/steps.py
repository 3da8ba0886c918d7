"""Runs crossver's scripts on one build's trees, logs their output and explains their failures."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.image_roots import Root
from crossver_workers.images.backends.builder import OnLine, Step, StepError, Tree
from crossver_workers.images.backends.storage import BuildContext
from crossver_workers.images.building.environments import Environment
from crossver_workers.images.building.log import BuildLog


def text_of(name: str) -> str:
    """Returns the text of a script, given its path from the `images` package."""
    return (Path(__file__).parents[1] / name).read_text(encoding="utf-8")


def script(*parts: str) -> str:
    return "\n".join([text_of("shell/prelude.sh"), *parts])


@dataclass(frozen=True, slots=True)
class Steps:
    context: BuildContext
    file: TextIO

    def announce(self, phrase: str) -> None:
        self._raise_if_stopped()
        self.file.write(f"== {phrase}\n")
        self.context.report(phrase)

    @contextmanager
    def logged(
        self, failure: str = "a step failed", explain: Callable[[BuildLog], str] = BuildLog.cause
    ) -> Iterator[OnLine]:
        log = BuildLog(self.file, self.context.report)
        try:
            yield log.on_line
        except StepError as error:
            cause = explain(log) or f"  {error}"
            raise BuildError(f"{failure}:\n{cause}\nThe whole log is in {self.context.log}") from None

    def run_script(self, tree: Tree, name: str, arguments: Sequence[str] = (), failure: str = "a step failed") -> None:
        """Runs a script that only adds and removes files, and writes to no existing one."""
        with self.logged(failure) as on_line:
            tree.run(Step(Path(name).name, script(text_of(name)), tuple(arguments), only_names=True), on_line)

    def ask(self, root: Root, environment: Environment, name: str, *arguments: str) -> list[str]:
        """Runs a script in a sandbox, where it cannot alter the root, and returns the lines that it prints."""
        self._raise_if_stopped()
        text = script(environment.text, text_of(name))
        return self.context.probe(root, ("/bin/sh", "-c", text, Path(name).name, *arguments)).splitlines()

    def _raise_if_stopped(self) -> None:
        if self.context.stop.is_set():
            raise StoppedError("the build was stopped")
