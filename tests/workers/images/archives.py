"""Makes tars and images for tests. `busybox_image(path, default_images)` is the smallest that runs a script."""

import gzip
import hashlib
import io
import json
import subprocess
import tarfile
from functools import cache
from pathlib import Path

from crossver_workers.images.origins.oci import architecture
from crossver_workers.images.origins.streams import zstd

PATH = "PATH=/usr/local/bin:/usr/bin:/bin"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"
INDEX = "application/vnd.oci.image.index.v1+json"
PACKERS = {"": lambda plain: plain, "+gzip": lambda plain: gzip.compress(plain, 1, mtime=0), "+zstd": zstd.compress}


def entry(name, kind, content=b"", **facts):
    member = tarfile.TarInfo(name)
    member.type, member.size = kind, len(content)
    for fact, value in facts.items():
        setattr(member, fact, value)
    return member, content


def file(name, content="", mode=0o644, **facts):
    return entry(name, tarfile.REGTYPE, content.encode() if isinstance(content, str) else content, mode=mode, **facts)


def folder(name, mode=0o755, **facts):
    return entry(name, tarfile.DIRTYPE, mode=mode, **facts)


def symlink(name, target):
    return entry(name, tarfile.SYMTYPE, linkname=str(target))


def hardlink(name, target):
    return entry(name, tarfile.LNKTYPE, linkname=str(target))


def tar_of(entries) -> bytes:
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for member, content in entries:
            tar.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def sha256(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def config_of(tars, env, machine) -> bytes:
    rootfs = {"type": "layers", "diff_ids": [sha256(tar) for tar in tars]}
    config = {"architecture": machine or architecture(), "os": "linux", "config": {"Env": env}, "rootfs": rootfs}
    return json.dumps(config | {"created": "2000-01-01T00:00:00Z", "history": [{} for _ in tars]}).encode()


class Layout:
    """An OCI layout. Each layer is a list of entries."""

    def __init__(self):
        self.blobs = {}

    def blob(self, media_type, content):
        self.blobs[sha256(content)] = content
        return {"mediaType": media_type, "digest": sha256(content), "size": len(content)}

    def image(self, *layers, env=(PATH,), packing="+gzip", machine=None):
        tars = [tar_of(layer) for layer in layers]
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST,
            "config": self.blob("application/vnd.oci.image.config.v1+json", config_of(tars, env, machine)),
            "layers": [
                self.blob(f"application/vnd.oci.image.layer.v1.tar{packing}", PACKERS[packing](tar)) for tar in tars
            ],
        }
        return self.blob(MANIFEST, json.dumps(manifest).encode())

    def index(self, **by_machine):
        listed = [each | {"platform": {"os": "linux", "architecture": name}} for name, each in by_machine.items()]
        return self.blob(INDEX, json.dumps({"schemaVersion": 2, "mediaType": INDEX, "manifests": listed}).encode())

    def archive(self, path: Path, *manifests) -> Path:
        top = [
            file("oci-layout", '{"imageLayoutVersion": "1.0.0"}'),
            file("index.json", json.dumps({"schemaVersion": 2, "manifests": manifests})),
        ]
        blobs = [file(f"blobs/{digest.replace(':', '/')}", content) for digest, content in self.blobs.items()]
        path.write_bytes(tar_of([*top, *blobs]))
        return path


def oci_archive(path: Path, *layers, **options) -> Path:
    layout = Layout()
    return layout.archive(path, layout.image(*layers, **options))


def docker_archive(path: Path, *layers, name=None, env=(PATH,), machine=None) -> Path:
    """Both engines load it, under its name, which needs a tag."""
    tars = [tar_of(layer) for layer in layers]
    config = config_of(tars, env, machine)
    names = [f"{number}/layer.tar" for number in range(len(tars))]
    saved = {"Config": f"{sha256(config)[7:]}.json", "RepoTags": [name] if name else [], "Layers": names}
    parts = [file(saved["Config"], config), *map(file, names, tars), file("manifest.json", json.dumps([saved]))]
    path.write_bytes(tar_of(parts))
    return path


def escapes(outside: Path):
    """Entries that would each change `outside` if they were unpacked as they are."""
    climb = "../" * 30 + str(outside).lstrip("/")
    return [
        file(f"{climb}/climbed", "x"),
        file(f"{outside}/absolute", "x"),
        symlink("door", outside),
        file("door/through-a-link", "x"),
        symlink("stairs", climb),
        file("stairs/through-a-relative-link", "x"),
        symlink("pointer", outside / "victim"),
        file("pointer", "x"),
        hardlink("twin", outside / "victim"),
        file("twin", "x"),
        hardlink("stolen", "door/victim"),
        file("door/.wh.victim"),
    ]


def busybox_layer(default_images, suite="bookworm"):
    """BusyBox under each of its names in /bin, with its libraries, and nothing of Debian's."""
    return list(_busybox_of(next(built.whole for built in default_images if built.image.source == suite)))


def busybox_image(path: Path, default_images, *more_layers, **options) -> Path:
    """An OCI archive."""
    return oci_archive(path, busybox_layer(default_images), *more_layers, **options)


@cache
def _busybox_of(root: Path):
    busybox = root / "bin/busybox"
    libraries = next((root / "usr/lib").glob("*/libc.so.6")).parent
    loader = next(libraries.glob("ld-linux*"))
    listing = [loader, "--library-path", libraries, busybox, "--list"]
    names = subprocess.run(listing, capture_output=True, text=True, check=True).stdout.split()
    needed = (loader, libraries / "libc.so.6", libraries / "libresolv.so.2")
    return (
        *map(folder, ("bin", "etc", "lib")),
        folder("tmp", 0o1777),
        symlink("lib64", "lib"),
        *(file(f"lib/{library.name}", library.read_bytes(), 0o755) for library in needed),
        file("bin/busybox", busybox.read_bytes(), 0o755),
        *(symlink(f"bin/{name}", "busybox") for name in names if name != "busybox"),
    )
