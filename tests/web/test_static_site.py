import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from crossver.domain.errors import InputError
from crossver.store.events.log import last_event_time
from crossver.web.static_site import write_site
from tests.support import samples
from tests.support.samples import prints


def files(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_every_link_leads_to_a_file_whatever_a_reproducer_is_called(filled, tmp_path):
    for id in ("Sample/One", "a b/%2F?#&'\"<", f"é/{'ü' * 190}", "sample/one.html"):
        samples.run(filled, {"gnu@9.1": prints(' href="/drains"')}, of=samples.reproducer(id=id))
    count = write_site(filled, out := tmp_path / "out", None)
    written = files(out)
    assert len({name.lower() for name in written}) == count + 1
    assert sum(name.startswith("reproducers/") for name in written) == 6
    links = [
        (name, link) for name, text in written.items() for link in re.findall(r'<[^<]* (?:href|src)="([^"#]+)', text)
    ]
    assert len(links) > 500
    assert [(name, link) for name, link in links if not ((out / name).parent / unquote(link)).is_file()] == []
    assert not any("<form" in text for text in written.values())


def test_a_one_off_is_not_published(filled, tmp_path):
    samples.run(filled, {"gnu@9.1": prints("a secret")}, of=samples.reproducer("echo a secret", "ask/one"), kept=False)
    write_site(filled, tmp_path / "out", None)
    assert not any("secret" in text for text in files(tmp_path / "out").values())


def test_writing_again_removes_only_its_own_old_pages(filled, tmp_path):
    with filled.read() as tx:
        then = last_event_time(tx)
    write_site(filled, first := tmp_path / "first", then)
    samples.run(filled, {"gnu@9.1": prints("a")}, of=samples.reproducer(id="sample/later"))
    write_site(filled, again := tmp_path / "again", None)
    (again / "CNAME").write_text("mine")
    write_site(filled, again, then)
    assert files(again) == files(first) | {"CNAME": "mine"}


def test_someone_elses_file_is_not_overwritten(filled, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html is not from crossver"):
        write_site(filled, tmp_path, None)
    assert (tmp_path / "index.html").read_text() == "mine"


@pytest.mark.real
def test_the_files_work_from_a_disk(site, page, tmp_path):
    site.crossver("site", tmp_path)
    page.goto((tmp_path / "index.html").as_uri())
    drain = page.locator("td.drains").first
    expect(drain).to_have_css("background-color", "rgb(179, 38, 30)")
    drain.click()
    expect(page.locator("mark").first).to_be_visible()
    page.get_by_role("link", name="Diff").click()
    page.get_by_role("link", name="slurm@22.05.8 → slurm@24.11.5").click()
    expect(page.get_by_role("heading", level=2).first).to_have_text("Now fails")
