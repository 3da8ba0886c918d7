"""Whatever a sealed bundle holds, it is refused whole, or leaves a store whose every page can be made."""

import io
import json
import os
import random
import shutil
import zlib
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import msgspec
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from crossver.domain.digests import canonical
from crossver.domain.errors import InputError
from crossver.store.bundles import file_format, importing
from crossver.store.events import integrity, log
from crossver.store.schema import open_store
from crossver.web.app import create_app
from tests.store.bundles.forging import KEPT, edited, is_event, lines_of, sealed, with_blob

EXAMPLES = int(os.environ.get("EXAMPLES", "15"))
LINES = lines_of(KEPT / "record.bundle")
ODD = [
    *(None, True, 0, -1, 2**63, 1e308, float("nan"), [], {}, b""),
    *("", " ", "\0", "a\nb", "../..", "<b>", "javascript:x", "é" * 3000, "?", "0" * 64, "0001-01-01T00:00:00+01:00"),
]


def content_of(line):
    """As plain values, and how to pack them again."""
    if is_event(line):
        return json.loads(bytes(line.payload)), None
    content = zlib.decompress(line.zlib)
    if content.startswith(b"{"):
        return json.loads(content), lambda value: canonical(msgspec.to_builtins(value))
    value = msgspec.msgpack.decode(content)
    return value | ({"packages": {"a": "1"}} if "packages" in value else {}), msgspec.msgpack.encode


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(item)


SEEN = [(key, holder[key]) for line in LINES for holder, key in places(content_of(line)[0])]


def forged(chance):
    """One value is replaced by an odd one, or by one that the same field has elsewhere; or one line moves or goes."""
    lines = list(LINES)
    line = lines[at := chance.randrange(len(lines))]
    if chance.random() < 0.1:
        del lines[at]
        return chance.choice([lines, [*lines, line]])
    value, pack = content_of(line)
    holder, key = chance.choice(list(places(value)))
    holder[key] = chance.choice(chance.choice([ODD, [item for name, item in SEEN if name == key]]))
    if pack:
        return with_blob(lines, line.digest, pack(value))
    lines[at] = edited(line, payload=msgspec.json.encode(value).decode())
    return lines


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    file = tmp_path_factory.mktemp("fuzz") / "empty.db"
    open_store(file).close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importing, "MAX_TIME_AHEAD", timedelta(days=36500))
        yield file


@pytest.fixture(scope="module")
def pages(empty):
    """One application for all examples, since making its templates takes longer than an import."""
    with closing(open_store(Path(shutil.copy(empty, empty.with_name("store.db"))))) as store:
        yield store, create_app(store).test_client()


def addresses(store):
    with store.read() as tx:
        rows = [(row, json.loads(row.payload)) for row in log.rows(tx)]
    yield from ("/", "/drains", "/targets", "/runs", "/changes?since=2000-01", "/changes.atom", "/search?q=ls")
    for row, payload in rows:
        match row.type:
            case "OutcomeRecorded":
                yield from (f"/outcomes/{row.id}", f"/api/v1/outcomes/{row.id}?format=text")
            case "RunRequested":
                yield f"/runs/{payload['run']}"
            case "ReproducerRegistered":
                yield f"/reproducers/{payload['reproducer']}"


@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(st.integers(0, 2**32))
@pytest.mark.long
def test_a_forged_bundle_is_refused_or_harmless(empty, pages, seed):
    store, client = pages
    store.close()
    shutil.copy(empty, store.file)
    try:
        importing.import_bundle(store, sealed(empty.with_name("forged"), forged(random.Random(seed))))
    except InputError:
        with store.read() as tx:
            assert log.last_position(tx) == 0
        return
    assert integrity.verify(store).faults == []
    assert [address for address in addresses(store) if client.get(address).status_code != 200] == []


@given(st.data())
def test_any_bytes_between_label_and_seal_are_read_or_refused(data):
    line = msgspec.json.encode(data.draw(st.sampled_from(LINES[-20:])))
    start = data.draw(st.integers(0, len(line)))
    text = line[:start] + data.draw(st.binary(max_size=8)) + line[start + data.draw(st.integers(0, 8)) :]
    content = data.draw(
        st.sampled_from([packed := file_format.zstd.compress(text), packed[:start], packed + text, text])
    )
    try:
        read = [line for line, _ in file_format.read(io.BytesIO(content))]
    except file_format.BadBundleError as flaw:
        read = [str(flaw)]
    assert all(isinstance(each, file_format.Line) or each.isprintable() for each in read)
