"""Reading a site's folder: Slurm's syntax, files as people save them, and what must stay outside the record."""

import codecs

import pytest

from crossver.app.reproducers.loading import load_file
from crossver.domain.errors import InputError
from crossver.domain.sites import site_of
from tests.support.sites import ACCOUNTING, HEAD, NODES, reproducer, write


def refusal(*arguments, **options):
    with pytest.raises(InputError) as caught:
        reproducer(*arguments, **options)
    return str(caught.value)


def recorded(found):
    return {file.path: file.content.decode() for file in found.script.includes}


def test_settings_are_read_as_slurm_reads_them_each_with_its_file_and_line():
    conf = "clustername = Lab # ours\n\nINCLUDE /opt/slurm/etc/%c.d/nodes\n"
    nodes = 'NodeName=DEFAULT CPUs=8\nnodename=r[1-2]n[08-09] \\\n  Comment="rack \\#1" # old\n'
    site = site_of(reproducer(conf, {"lab.d/nodes": nodes}).script)
    assert [(each.file, each.line, each.key, each.value) for each in site.settings] == [
        ("slurm.conf", 1, "clustername", "Lab"),
        ("slurm.conf", 3, "INCLUDE", "/opt/slurm/etc/%c.d/nodes"),
        ("lab.d/nodes", 1, "NodeName", "DEFAULT"),
        ("lab.d/nodes", 1, "CPUs", "8"),
        ("lab.d/nodes", 2, "nodename", "r[1-2]n[08-09]"),
        ("lab.d/nodes", 2, "Comment", "rack #1"),
    ]
    assert (site.cluster_name, site.declared_nodes) == ("lab", 4)
    assert [(node.name, node.shape) for node in site.nodes] == [("r1n08", (8, 1, 1)), ("r1n09", (8, 1, 1))]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_line_ends_and_byte_order_marks_change_nothing(saved):
    conf, prolog = f"{HEAD}Prolog=/etc/slurm/prolog\nNodeName=a \\\n CPUs=2\n", "#!/bin/sh\ntrue\n"
    assert reproducer(saved(conf), {"prolog": saved(prolog)}) == reproducer(conf, {"prolog": prolog})


@pytest.mark.parametrize(
    ("conf", "files", "message"),
    [
        ("Include a", {"a": "\nInclude /etc/slurm/slurm.conf"}, "lab/a:2: this Include is circular"),
        ("\nInclude /etc/passwd", {}, 'lab/slurm.conf:2: "/etc/passwd" is not in the site\'s folder'),
        ("Include ../job.sh", {}, 'lab/slurm.conf:1: "../job.sh" is not in the site\'s folder'),
        ("Include munge.key", {"munge.key": "text"}, 'lab/slurm.conf:1: "munge.key" is not in'),
        ("Include blob", {"blob": b"\0\1"}, 'lab/slurm.conf:1: cannot include "blob": it is not text'),
        (f"{HEAD}NodeName={{{{ nodes }}}}", {}, "lab/slurm.conf:3: this is a template"),
        (f"{NODES}Epilog=e.sh", {"e.sh": "#!/bin/sh\nrm {{ scratch }}"}, "lab/e.sh:2: this is a template"),
        ("NodeName=cn[1-", {}, 'lab/slurm.conf:1: "cn[1-" is not a host list'),
        ("NodeName=cn[1-999999999]", {}, "lab/slurm.conf:1: that makes over 100,000 nodes"),
        ("Include a\n" * 400, {"a": "A=1\n" * 400}, "lab/a:151: that makes over 100,000 lines"),
        (HEAD, {}, "job.sh:4: the site's slurm.conf has no node that could boot"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(conf, files, message):
    assert refusal(conf, files).startswith(message)


def test_a_header_cannot_contradict_the_site():
    assert '"cpus" cannot go with "site"' in refusal(slurm="cpus = 4")
    assert 'the site has no node "cn1"; did you mean' in refusal(slurm='names = ["cn1"]')
    assert '"accounting" is false' in refusal(HEAD + ACCOUNTING + NODES, slurm="accounting = false")
    assert '"cn99" is neither a role nor a node' in refusal(slurm='versions = { cn99 = "slurm@24.11" }')


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r'job.sh:4: cannot read the site "lab": there is no slurm.conf'):
        load_file(write(tmp_path, {}))


@pytest.mark.parametrize("target", ["../private", "jwt.key"])
def test_no_link_leads_out_of_the_folder_or_to_a_key(tmp_path, target):
    path = write(tmp_path, {"slurm.conf": f"{NODES}Prolog=/etc/slurm/link", "jwt.key": "a", "../private": "b"})
    (tmp_path / "lab/link").symlink_to(target)
    assert list(recorded(load_file(path))) == ["lab/slurm.conf"]
    (tmp_path / "lab/slurm.conf").write_text(f"{NODES}Include link")
    with pytest.raises(InputError, match=r"lab/slurm.conf:3: cannot include .* is a symbolic link"):
        load_file(path)


def test_only_the_files_to_which_the_settings_lead_are_taken():
    files = {
        "prolog.sh": '. "$(dirname "$0")/lib.sh"\nrun-parts /opt/slurm/prolog.d',
        **dict.fromkeys(("lib.sh", "prolog.d/a", "prolog.d/a~", "prolog.d/api.key", "munge.key", "notes.txt"), ":"),
    }
    found = reproducer(f"{NODES}Prolog=/opt/slurm/prolog.sh", files)
    assert list(recorded(found)) == ["lab/lib.sh", "lab/prolog.d/a", "lab/prolog.sh", "lab/slurm.conf"]
    assert site_of(found.script).files["prolog.sh"].endswith(b"run-parts /etc/slurm/prolog.d")
    assert "may hold a key" in refusal(NODES, files, keys='include = ["lab"]')


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("slurmdbd.conf", "StoragePass=hunter2"),
        ("slurmdbd.conf", 'storagepass = "a hunter2"'),
        ("slurmdbd.conf", "StoragePass=a\\#\\\nhunter2"),
        ("slurmdbd.conf", "#StoragePass=hunter2"),
        ("slurmdbd.conf", "# it was hunter2"),
        ("slurmdbd.conf", "Other=https://elastic:hunter2@db/x"),
        ("plugstack.conf", "optional metrics.so api_key=hunter2"),
        ("plugstack.conf", "optional usage.so db-passwd=hunter2"),
        ("epilog", "export DB_PASSWORD=hunter2"),
        ("epilog", "API_KEY='a hunter2'"),
        ("epilog", "T=${TOKEN:-hunter2}"),
        ("epilog", "mysql -u slurm -phunter2 db"),
        ("epilog", "curl -u me:hunter2 db"),
        ("epilog", 'curl -H "Authorization: Bearer hunter2" db'),
        ("epilog", "curl 'https://db/write?u=me&p=hunter2'"),
        ("epilog", "curl https://hooks.slack.com/services/T0/hunter2"),
        ("epilog", "# the password is hunter2"),
        ("epilog", "-----BEGIN RSA PRIVATE KEY-----\nhunter2\n-----END RSA PRIVATE KEY-----"),
        ("job_submit.lua", 'local db = { password = "hunter2" }'),
    ],
)
def test_a_secret_is_blanked_and_the_lines_keep_their_numbers(name, line):
    conf = f"{HEAD}{ACCOUNTING}{NODES}Epilog=/etc/slurm/epilog\nJobSubmitPlugins=lua\n"
    found = reproducer(conf, {name: f"{line}\nLast=1\n"})
    text = recorded(found)[f"lab/{name}"]
    assert "hunter2" not in text
    assert text.split("\n").index("Last=1") == line.count("\n") + 1
    # An import reads the recorded files again, and must get the same.
    assert reproducer(conf, {name: text}) == found


def test_a_script_without_a_secret_is_recorded_as_it_is():
    epilog = '#!/bin/sh\n# Runs after each job.\nTOKEN=$(cat /run/t)\nfor key in a b; do rm -rf "/tmp/$key"; done\n'
    assert recorded(reproducer(f"{NODES}Epilog=e", {"e": epilog}))["lab/e"] == epilog
