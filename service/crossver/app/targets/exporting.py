"""Writes one target's image to a file."""

import os
import threading
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from crossver.app.runner import Runner
from crossver.app.targets.images import BuildReport, needed_for_one
from crossver.domain.errors import CrossverError, InputError, StoppedError, UnknownNameError
from crossver.domain.targets.model import Target
from crossver.domain.targets.selectors import Selector, select
from crossver.domain.targets.sources import Source
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.quoting import printable
from crossver.store.file_replacement import check_replaceable, replacing, write_error

_START_OF_AN_EXPORT = b"oci-layout\0"


def only_target(on: Sequence[Selector], offered: Collection[Target], unbuilt: Collection[Target]) -> Target:
    named, asked = select(on, offered, unbuilt=unbuilt), ", ".join(map(str, on))
    if len(named) == 1:
        return named[0]
    related = [target for target in offered if any(each.name in (target.implementation, target.subject) for each in on)]
    choices = ", ".join(selectors_for(named or related or offered, offered).values())
    if named:
        raise InputError(f"an export is of one target, and {asked} names {len(named)}; choose from {choices}")
    step = f"choose from {choices}" if choices else "declare one in crossver.toml"
    raise UnknownNameError(f"no source offers {asked}; {step}")


def worth_building(on: Sequence[Selector], offered: Collection[Target], unbuilt: Collection[Target]) -> list[Target]:
    return needed_for_one(on, select(on, offered, unbuilt=unbuilt), partial(only_target, on, offered, unbuilt))


def check_destination(path: Path) -> None:
    check_replaceable(
        path, "an exported image", lambda file: file.read(len(_START_OF_AN_EXPORT)) == _START_OF_AN_EXPORT
    )


def export_target(
    runner: Runner, source: Source, target: Target, path: Path, report: BuildReport, stop: threading.Event
) -> str:
    """Returns the name under which an engine loads the image. If anything fails, the file stays as it was."""
    # The file may have appeared during the build.
    check_destination(path)
    try:
        with replacing(Path(os.path.realpath(path))) as file:
            return runner.export(source, target, file, partial(report, str(target)), stop)
    except OSError as error:
        raise write_error(path, error) from None
    except StoppedError:
        raise StoppedError(f"the export was stopped, so {printable(str(path))} was not written") from None
    except CrossverError as error:
        raise CrossverError(f"cannot export {target}: {error}") from error
