"""Writes the pages as static files. Their links are relative, so they work under any path and from a disk."""

import html
import posixpath
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from urllib.parse import unquote, urlsplit

from flask import url_for

from crossver.app.queries import questions
from crossver.app.queries.measurements import incomplete_builds
from crossver.domain.digests import digest_of
from crossver.domain.errors import CrossverError, InputError
from crossver.domain.events import Trigger
from crossver.domain.targets.spans import selectors_for
from crossver.domain.text.quoting import printable
from crossver.store.database import Database
from crossver.store.events.log import last_event_time
from crossver.web.app import create_app
from crossver.web.templating import upgrades

_MANIFEST = ".crossver-site"
_RUNS = 10
# Users' text cannot match this, because its quotation marks are escaped.
_LINK = re.compile(r' (href|src)="(/[^"#]*)(#[^"]*)?"')
_SAFE_NAME = re.compile(r"[a-z0-9][a-z0-9@+_.-]{0,80}")


def write_site(store: Database, folder: Path, as_of: datetime | None) -> int:
    """Returns how many files it wrote. It never replaces a file that crossver did not write."""
    with store.read() as tx:
        as_of = as_of or last_event_time(tx)
    app = create_app(store, frozen_at=as_of)
    with app.test_request_context():
        files = {address: _file_of(address) for address in _addresses(store, as_of, Path(app.static_folder or ""))}
    try:
        earlier = _prepare_folder(folder, set(files.values()))
        client = app.test_client()
        for address, name in files.items():
            with client.get(address) as response:
                if response.status_code != 200:
                    raise CrossverError(f"the page {address} could not be made: {response.status}")
                content = response.get_data(as_text=True)
            if name.endswith((".html", ".atom")):
                content = _with_relative_links(content, name, files)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content, encoding="utf-8")
        for name in earlier - set(files.values()):
            (folder / name).unlink(missing_ok=True)
        _write_manifest(folder, set(files.values()))
    except OSError as error:
        raise InputError(f"{printable(str(error.filename or folder))} cannot be written: {error.strerror}") from None
    return len(files)


def _addresses(store: Database, as_of: datetime, static: Path) -> Iterator[str]:
    yield from (url_for("static", filename=path.name) for path in static.iterdir())
    yield from (url_for(f"pages.{page}") for page in ("matrix", "drains", "targets", "diff", "changes", "runs"))
    yield from (url_for("pages.matrix", divergent=1), url_for("exports.feed"))
    for grid in questions.ListRows(as_of=as_of).answer(store).grids:
        for section in grid.sections:
            pages = "pages.reproducer", "exports.badge", "exports.script"
            yield from (url_for(page, name=section.reproducer.id) for page in pages)
            if section.reproducer.params:
                yield url_for("pages.table", name=section.reproducer.id)
        for row in grid.rows:
            yield from (url_for("pages.outcome", outcome=result.record.id) for result in row.results.values())
    targets = list(questions.ListTargets(as_of=as_of).answer(store).images)
    names = selectors_for(targets)
    yield from (url_for("pages.target", selector=name) for name in names.values())
    for old, new in upgrades(targets, incomplete_builds(store)):
        for page in ("pages.diff", "exports.diff"):
            yield url_for(page, **{"from": names[old], "to": names[new]})  # type: ignore[arg-type]
    runs = (progress.run for progress in questions.ListRuns(as_of=as_of).answer(store).runs)
    public = (run for run in runs if run.request.trigger is not Trigger.ONE_OFF and not run.request.rehearsal)
    yield from [url_for("pages.run", run=run.id) for run in public][:_RUNS]


def _file_of(address: str) -> str:
    """Returns a file name that any file system can hold, and that no other address gets."""
    parts = urlsplit(address)
    *folders, last = map(unquote, (parts.path.removeprefix("/") or "index").split("/"))
    has_suffix = parts.path.startswith(("/static/", "/badges/", "/scripts/", "/changes.atom", "/diff.md"))
    stem, suffix = posixpath.splitext(last) if has_suffix else (last, ".html")
    return "/".join(map(_safe_name, [*folders, f"{stem}?{unquote(parts.query)}" if parts.query else stem])) + suffix


def _safe_name(name: str) -> str:
    if _SAFE_NAME.fullmatch(name):
        return name
    return f"{re.sub('[^a-z0-9.]+', '-', name.lower()).strip('-.')[:60]}~{digest_of(name.encode())[:8]}"


def _with_relative_links(page: str, own: str, files: Mapping[str, str]) -> str:
    """A link to a page that is not written becomes plain text."""

    def relative(found: re.Match[str]) -> str:
        if not (name := files.get(html.unescape(found[2]))):
            return ""
        return f' {found[1]}="{posixpath.relpath(f"/{name}", posixpath.dirname(f"/{own}"))}{found[3] or ""}"'

    return _LINK.sub(relative, page)


def _prepare_folder(folder: Path, names: set[str]) -> set[str]:
    """Checks that no foreign file is in the way, and returns the names of the files that were written last time."""
    manifest = folder / _MANIFEST
    listed = manifest.read_text(errors="replace").splitlines() if manifest.exists() else []
    earlier = {name for name in listed if name and (folder / name).resolve().is_relative_to(folder.resolve())}
    if foreign := sorted(name for name in names - earlier if (folder / name).exists()):
        raise InputError(f"{printable(str(folder / foreign[0]))} is not from crossver; move it, or name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    # The files are listed before they are written, so that an interrupted export can be repeated.
    _write_manifest(folder, earlier | names)
    return earlier


def _write_manifest(folder: Path, names: set[str]) -> None:
    (folder / _MANIFEST).write_text("".join(f"{name}\n" for name in sorted(names)))
