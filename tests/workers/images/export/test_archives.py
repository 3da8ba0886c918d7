"""The layers and the label of an exported image, as an import reads them."""

import io
import json
import tarfile
import threading

import pytest

from crossver.domain.errors import BuildError
from crossver_workers.images.export import label
from crossver_workers.images.export.archive import Archive
from crossver_workers.images.export.layers import Contents, copy_changes
from crossver_workers.images.origins.oci import architecture
from crossver_workers.images.origins.streams import CheckedStream, members
from tests.workers.images.archives import file, folder, hardlink, symlink, tar_of
from tests.workers.images.origins.flattened import Flattened

ENV = ["PATH=/opt/site/bin:/bin"]
WHOLE = [
    folder("./bin", 0o750, uid=3),
    file("./bin/cat", "both"),
    hardlink("./bin/dog", "./bin/cat"),
    hardlink("./bin/eel", "./bin/cat"),
    file("./bin/ls", "old ls"),
    file("./bin/sh", "kept", uid=7, uname="daemon"),
    folder("./gone"),
    file("./gone/too", "x"),
]
LAID_OUT = [
    file("./.dockerenv"),
    folder("./bin", 0o750, uid=3),
    file("./bin/dog", "both"),
    hardlink("./bin/eel", "./bin/dog"),
    symlink("./bin/ls", "dog"),
    file("./bin/sh", "kept", uid=7, uname="daemon"),
]


def written(path, *, env=ENV, **described):
    """Without `described`, the image has no label."""
    with path.open("wb") as target:
        archive, contents = Archive(target), Contents()
        for root in (WHOLE, LAID_OUT):
            with archive.layer() as layer:
                stream = CheckedStream(io.BytesIO(tar_of(root)), threading.Event())
                contents = copy_changes(members(stream, layer=False), contents, layer)
        text = json.dumps({"implementation": "gnu", "seal": label.seal_of(archive.diff_ids, ENV)} | described)
        settings = {"Env": env, "Labels": {label.NAME: text} if described else {}}
        archive.finish("localhost/a:b", {"architecture": architecture(), "os": "linux", "config": settings})
    return path


def flattened(path):
    return Flattened(path.parent, image=f"oci-archive:{path}")


def test_the_second_layer_holds_only_what_the_layout_changed(tmp_path):
    with tarfile.open(written(tmp_path / "image.tar")) as archive:
        [saved] = json.load(archive.extractfile("manifest.json"))
        with tarfile.open(fileobj=archive.extractfile(saved["Layers"][1])) as layer:
            assert layer.getnames() == ["bin", "bin/dog", "bin/eel", "bin/ls", "bin/.wh.cat", ".wh.gone"]

    both = flattened(tmp_path / "image.tar")
    assert both.files == {"bin/dog": b"both", "bin/eel": b"both", "bin/sh": b"kept"}
    assert (both.members["bin"].mode, both.members["bin"].uid, both.members["bin/sh"].uid) == (0o750, 3, 7)


def test_an_import_takes_the_whole_image_and_its_prefixes_from_an_export(tmp_path):
    found = flattened(written(tmp_path / "image.tar", environment={"prefixes": ["/opt/site"]}))

    assert (found.files["bin/ls"], found.files["gone/too"]) == (b"old ls", b"x")
    assert found.origin.exported.environment.prefixes == ("/opt/site",)


def test_an_image_that_was_derived_from_an_export_is_read_like_any_other(tmp_path):
    found = flattened(written(tmp_path / "image.tar", env=[*ENV, "MINE=1"], environment={}))

    assert (found.origin.exported, found.origin.env["MINE"]) == (None, "1")
    assert "gone/too" not in found.files


@pytest.mark.parametrize("environment", [7, {"variables": {"a;b": ""}}, {"prefixes": ["-x"]}, {"last": ["/\0"]}])
def test_a_label_that_no_export_writes_is_refused(tmp_path, environment):
    with pytest.raises(BuildError, match=r"image\.tar has a label crossver\.export that cannot be understood"):
        flattened(written(tmp_path / "image.tar", environment=environment))
