import bz2
import gzip
import json
import lzma
import os
import posixpath
import subprocess
import tarfile
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossver.domain.errors import BuildError, StoppedError
from crossver_workers.images.origins.oci import architecture
from tests.workers.images.archives import (
    MANIFEST,
    PACKERS,
    Layout,
    docker_archive,
    entry,
    escapes,
    file,
    folder,
    hardlink,
    oci_archive,
    symlink,
    tar_of,
)
from tests.workers.images.origins.flattened import Flattened

NOISE = bytes(range(256)) * 64


def of_layers(place, *layers, **options):
    return Flattened(place, image=f"oci-archive:{oci_archive(place / 'image.tar', *layers, **options)}")


def of_tar(place, content):
    (place / "rootfs.tar").write_bytes(content)
    return Flattened(place, rootfs=str(place / "rootfs.tar"))


def test_an_image_is_the_same_however_it_is_packed(tmp_path):
    layers, env = ([file("etc/a", "old"), file("etc/b", "b")], [file("etc/a", "new")]), ["A=b=c", "PATH=/opt/bin"]
    images = [f"oci-archive:{oci_archive(tmp_path / f'oci{way}', *layers, env=env, packing=way)}" for way in PACKERS]
    saved = docker_archive(tmp_path / "saved.tar", *layers, env=env)
    (tmp_path / "saved.tgz").write_bytes(gzip.compress(saved.read_bytes()))
    (tmp_path / "layout").mkdir()
    subprocess.run(["tar", "-xf", tmp_path / "oci", "-C", tmp_path / "layout"], check=True)
    images += [f"docker-archive:{saved}", f"docker-archive:{tmp_path}/saved.tgz", f"oci:{tmp_path}/layout"]

    flats = [Flattened(tmp_path, image=image) for image in images]

    assert all(flat.files == {"etc/a": b"new", "etc/b": b"b"} for flat in flats)
    assert all(flat.origin.env == {"A": "b=c", "PATH": "/opt/bin"} for flat in flats)
    assert len({flat.origin.digest for flat in flats}) == 1


def test_the_digest_follows_content_modes_and_environment_but_not_times(tmp_path):
    def digest(member, **options):
        return of_layers(tmp_path, [member], **options).origin.digest

    assert digest(file("a", "1")) == digest(file("a", "1", mtime=5))
    others = [digest(file("a", "2")), digest(file("a", "1", 0o755)), digest(file("a", "1"), env=["B=1"])]
    assert len({digest(file("a", "1")), *others}) == 4


def test_whiteouts_hide_only_what_lower_layers_made(tmp_path):
    lower = [file("gone/deep/a"), file("opaque/old"), file("opaque/sub/old"), file("again", "old"), file("stays")]
    upper = [file(".wh.gone"), file("opaque/sub/new"), file("opaque/.wh..wh..opq"), file("opaque/new")]
    flat = of_layers(tmp_path, lower, [*upper, file("again", "new"), file(".wh.again"), file("no/.wh.such")])
    assert flat.files == {"again": b"new", "opaque/new": b"", "opaque/sub/new": b"", "stays": b""}
    assert "gone" not in flat.members


def test_a_layer_replaces_one_kind_of_file_by_another(tmp_path):
    lower = [file("folder/a"), file("file"), symlink("link", "kept"), folder("kept"), file("kept/a")]
    flat = of_layers(tmp_path, lower, [file("folder"), folder("file"), file("link", "x"), folder("kept", 0o700)])
    assert flat.files == {"folder": b"", "kept/a": b"", "link": b"x"}
    assert flat.members["file"].isdir()
    assert flat.members["kept"].mode == 0o700


def test_a_layer_writes_and_deletes_through_the_images_links(tmp_path):
    lower = [file("usr/bin/old"), symlink("bin", "usr/bin"), symlink("usr/local", "/opt/../usr")]
    flat = of_layers(tmp_path, lower, [file("bin/a"), file("usr/local/bin/b"), file("bin/.wh.old")])
    assert flat.files.keys() == {"usr/bin/a", "usr/bin/b"}
    assert flat.members["bin"].linkname == "usr/bin"


def test_a_hard_link_keeps_its_content_when_its_first_name_is_replaced(tmp_path):
    flat = of_layers(tmp_path, [file("z", "old"), hardlink("a", "z"), hardlink("b", "./z")], [file("z", "new")])
    assert flat.files == {"a": b"old", "b": b"old", "z": b"new"}
    assert flat.members["b"].islnk()


def test_devices_setuid_attributes_and_foreign_owners_do_not_pass(tmp_path):
    flat = of_layers(
        tmp_path,
        [
            entry("dev/sda", tarfile.BLKTYPE, devmajor=8),
            file("su", "x", 0o6755, uid=70000, gid=42, uname="root", pax_headers={"SCHILY.xattr.user.a": "b"}),
            folder("shared", 0o3777, uid=65535),
        ],
    )
    su, shared = flat.members["su"], flat.members["shared"]
    assert (su.mode, su.uid, su.gid, su.uname, su.pax_headers) == (0o755, 0, 42, "", {})
    assert (shared.mode, shared.uid) == (0o3777, 65535)
    assert "dev/sda" not in flat.members
    assert flat.log == ['"dev/sda" is left out: it is no file, folder or link']


def test_the_network_files_of_the_machine_that_made_it_do_not_pass(tmp_path):
    flat = of_layers(tmp_path, [file("etc/hosts", "192.0.2.1 builder"), symlink("etc/resolv.conf", "/run/stub")])
    assert flat.network == [b"sandbox\n", b"127.0.0.1 localhost\n::1 localhost\n", b""]


@pytest.mark.parametrize("as_image", [False, True])
def test_paths_and_links_that_point_outside_cannot_write_outside(tmp_path, as_image):
    outside, root = tmp_path / "outside", tmp_path / "root"
    outside.mkdir()
    root.mkdir()
    (outside / "victim").write_text("mine")
    entries = escapes(outside)
    flat = of_layers(tmp_path, *([each] for each in entries)) if as_image else of_tar(tmp_path, tar_of(entries))

    # With tar's own guards switched off.
    subprocess.run(["tar", "--absolute-names", "--overwrite", "-xf", flat.path], cwd=root, check=True)

    assert {path.name: path.read_text() for path in outside.iterdir()} == {"victim": "mine"}
    assert (outside / "victim").stat().st_nlink == 1
    kept = os.listdir(root / outside.relative_to("/"))
    assert sorted(kept) == ["absolute", "climbed", "through-a-link", "through-a-relative-link"]
    assert "stolen" not in flat.members


_paths = st.lists(st.sampled_from(["a", "b", "..", ".", "", ".wh.a"]), min_size=1, max_size=3).map("/".join)
_entries = st.one_of(
    st.builds(file, _paths), st.builds(folder, _paths), *(st.builds(k, _paths, _paths) for k in (symlink, hardlink))
)


@settings(max_examples=150)
@given(st.lists(st.lists(_entries, max_size=5), min_size=1, max_size=2))
def test_each_member_of_any_image_stands_in_a_folder_that_came_before_it(tmp_path_factory, layers):
    try:
        flat = of_layers(tmp_path_factory.mktemp("any"), *layers, packing="")
    except BuildError:
        return
    folders, files = {""}, set()
    for name, member in list(flat.members.items())[1:]:
        assert posixpath.dirname(name) in folders
        assert posixpath.basename(name) not in ("", ".", "..", ".wh.a")
        assert not member.islnk() or member.linkname in files
        (folders if member.isdir() else files if member.isreg() else set()).add(name)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([symlink("a", "b"), symlink("b", "a"), file("a/c")], 'has "a/c" below a file, or below a loop of links'),
        ([file("a", pax_headers={"path": "a/..\0/b"})], "has a path that no file can have"),
        ([], "holds no files"),
    ],
)
def test_an_impossible_tree_is_refused(tmp_path, entries, cause):
    with pytest.raises(BuildError, match=cause):
        of_tar(tmp_path, tar_of(entries))


def test_this_machines_architecture_is_chosen_or_its_lack_is_named(tmp_path):
    layout, here = Layout(), architecture()
    theirs, ours = layout.image([file("theirs")], machine="mips"), layout.image([file("ours")])
    both = layout.archive(tmp_path / "both", layout.index(mips=theirs, **{here: ours}))
    assert Flattened(tmp_path, image=f"oci-archive:{both}").files.keys() == {"ours"}
    for manifest in (theirs, layout.index(mips=theirs, unknown=ours)):
        with pytest.raises(BuildError, match=f"is for linux/mips, and this machine runs linux/{here}"):
            Flattened(tmp_path, image=f"oci-archive:{layout.archive(tmp_path / 'theirs', manifest)}")


def test_the_signatures_that_docker_saves_beside_an_image_are_passed_over(tmp_path):
    layout = Layout()
    image = layout.image([file("a")])
    manifest = {
        "config": layout.blob("application/vnd.oci.empty.v1+json", b"{}"),
        "layers": [layout.blob("application/vnd.dev.sigstore.bundle.v0.3+json", b"[]")],
        "subject": image,
    }
    signature = layout.blob(MANIFEST, json.dumps(manifest).encode())
    signature["annotations"] = {"io.containerd.manifest.subject": image["digest"]}
    saved = layout.archive(tmp_path / "saved", layout.index(**{architecture(): image}), signature)
    assert Flattened(tmp_path, image=f"docker-archive:{saved}").files.keys() == {"a"}


def test_an_archive_of_two_images_is_refused(tmp_path):
    layout = Layout()
    two = layout.archive(tmp_path / "two", layout.image([file("a")]), layout.image([file("b")]))
    with pytest.raises(BuildError, match="holds 2 images"):
        Flattened(tmp_path, image=f"oci-archive:{two}")


@pytest.mark.parametrize("kind", ["oci", "docker"])
@pytest.mark.parametrize("part", [b"in a layer", b"in the config"])
def test_an_altered_part_is_noticed(tmp_path, kind, part):
    path, layer, env = tmp_path / "image", [file("a", "in a layer")], ["A=in the config"]
    oci_archive(path, layer, env=env, packing="") if kind == "oci" else docker_archive(path, layer, env=env)
    path.write_bytes(path.read_bytes().replace(part, part.upper()))
    with pytest.raises(BuildError, match="does not match its digest"):
        Flattened(tmp_path, image=f"{kind}-archive:{path}")


@pytest.mark.parametrize("length", [700, 512 + len(NOISE), 612 + len(NOISE)], ids=["file", "between", "header"])
def test_a_cut_tar_is_noticed_wherever_it_ends(tmp_path, length):
    with pytest.raises(BuildError, match=r"rootfs\.tar is cut short"):
        of_tar(tmp_path, tar_of([file("a", NOISE), file("b")])[:length])


def test_a_cut_image_is_noticed(tmp_path):
    path = oci_archive(tmp_path / "image", [file("a", NOISE)], packing="")
    path.write_bytes(path.read_bytes()[: len(NOISE)])
    with pytest.raises(BuildError, match="image is cut short"):
        Flattened(tmp_path, image=f"oci-archive:{path}")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, PACKERS["+zstd"]])
def test_a_compressed_tar_is_read_to_its_very_end(tmp_path, pack):
    packed = pack(tar_of([file("a", NOISE)]))
    assert of_tar(tmp_path, packed).files == {"a": NOISE}
    with pytest.raises(BuildError, match="is cut short"):
        of_tar(tmp_path, packed[:-2])


def test_the_wrong_kind_of_file_is_named(tmp_path):
    (tmp_path / "text").write_text("hello\n" * 200)
    (tmp_path / "root.tar").write_bytes(tar_of([file("bin/sh")]))
    image = oci_archive(tmp_path / "image.tar", [file("a")])
    for origin, cause in [
        ({"rootfs": f"{tmp_path}/text"}, "text is not a tar"),
        ({"rootfs": f"{tmp_path}/absent"}, "absent cannot be read: No such file"),
        ({"rootfs": str(image)}, f'give it as image = "oci-archive:{image}"'),
        ({"image": f"oci-archive:{tmp_path}/root.tar"}, "root.tar is not an image.* as rootfs"),
        ({"image": "podman:--help"}, '"--help" is not the name of an image'),
    ]:
        with pytest.raises(BuildError, match=cause):
            Flattened(tmp_path, **origin)


def test_a_folder_is_taken_without_following_its_links_or_entering_its_mount_points(tmp_path):
    root = tmp_path / "root"
    for name in ("bin", "proc"):
        (root / name).mkdir(parents=True)
        (root / name / "a").write_text(name)
    (root / "bin/b").hardlink_to(root / "bin/a")
    (tmp_path / "secret").write_text("mine")
    (root / "up").symlink_to(tmp_path)
    os.mkfifo(root / "pipe")
    flat = Flattened(tmp_path, rootfs=str(root))
    assert [name for name in flat.members if "etc" not in name] == [".", "bin", "bin/a", "bin/b", "proc", "up"]
    assert flat.files == {"bin/a": b"bin", "bin/b": b"bin"}
    assert flat.members["bin/b"].islnk()


def test_the_owner_of_a_root_file_system_stands_for_root(tmp_path):
    flat = of_tar(tmp_path, tar_of([folder("./", uid=1000, gid=100), file("./a", uid=1000, gid=100), file("b", uid=7)]))
    assert [(flat.members[name].uid, flat.members[name].gid) for name in ".ab"] == [(0, 0), (0, 0), (7, 0)]


def test_it_stops_when_told(tmp_path):
    stop = threading.Event()
    stop.set()
    with pytest.raises(StoppedError):
        Flattened(tmp_path, stop, image=f"oci-archive:{oci_archive(tmp_path / 'image', [file('a')])}")
