from dataclasses import replace
from datetime import timedelta

import pytest

from crossver.app.queries import show
from crossver.app.queries.changes import changes_of, changes_since, news_of
from crossver.app.runs import request
from crossver.app.runs.fail_on import check_fail_on
from crossver.app.runs.finish import cancel_run
from crossver.app.schedules.message import message_of
from crossver.app.targets.images import record_images
from crossver.domain.events import Host
from crossver.domain.outcomes.model import Behaviour
from crossver.domain.outcomes.observations import OUTPUT_CAP, Limit, Observation, Status
from crossver.domain.targets.roles import RoleVersion
from crossver.domain.targets.sources import Image, Source
from crossver.store import blobs, tables
from crossver.store.events import integrity
from crossver.store.events.log import appending
from crossver.store.reads import history
from tests.support import samples

A, B, C = map(samples.prints, "abc")
GNU = "gnu@9.1"


def night(store, does, **options):
    return samples.run(store, does if isinstance(does, dict) else {GNU: does}, **options)


def causes(store, run):
    return [change.cause for change in changes_of(store, run)]


def flaky(store):
    return [result.flaky for result in show.show(store, "one").results]


def to_be_told(store):
    with store.read() as tx:
        return [row.run for row in tx.execute(tables.outbox.select())]


def test_only_a_cell_that_differs_is_rerun_and_its_change_counts_once(store):
    night(store, {GNU: A, "gnu@9.7": A})
    second = night(store, {GNU: B, "gnu@9.7": A})
    third = night(store, {GNU: B, "gnu@9.7": A})
    assert [request.progress_of(store, run) for run in (second, third)] == [(3, 3), (2, 2)]
    [change] = changes_since(store, None)
    assert (change.run, change.cause, change.summary) == (second, "nothing", "a → b")
    assert to_be_told(store) == [second]
    assert integrity.verify(store).faults == []


def test_an_edit_is_the_cause_whatever_else_differs(store):
    night(store, A, provenance={"image": "old"})
    assert causes(store, night(store, B, of=samples.reproducer("ls -l"), provenance={"image": "new"})) == ["edited"]


def test_a_change_of_image_names_the_packages_that_differ(store):
    packages = {"old": {"libc6": "2.36", "gone": "1", "same": "1"}, "new": {"libc6": "2.37", "same": "1"}}
    with appending(store) as log:
        for digest in packages:
            record_images(log, [(Source("sample"), Image(digest, "sample", "amd64", (), packages[digest]))])
    night(store, A, provenance={"image": "old"})
    [change] = changes_of(store, night(store, B, provenance={"image": "new"}))
    assert change.why == "the image changed: gone 1 → none, libc6 2.36 → 2.37"


@pytest.mark.parametrize(
    ("own", "version", "why"),
    [
        ("old", "22.05.8", "the image of nodes, clients changed: libc6 2.36 → 2.37"),
        ("old", "22.05.9", "the image of nodes, clients changed: slurm@22.05.8 → slurm@22.05.9"),
        (
            "new",
            "22.05.8",
            "the image changed: libc6 2.36 → 2.37; the image of nodes, clients changed: libc6 2.36 → 2.37",
        ),
    ],
)
def test_a_change_of_a_roles_image_is_the_cause(store, own, version, why):
    def mixed(does, own, version, image):
        target, other = samples.target("slurm@24.11.5"), samples.target(f"slurm@{version}+older")
        roles = RoleVersion("controller", target, own), *(RoleVersion(r, other, image) for r in ("nodes", "clients"))
        return night(
            store, {"slurm@24.11.5": does}, of=samples.reproducer("sinfo"), provenance={"image": own, "roles": roles}
        )

    with appending(store) as log:
        for digest, libc in (("old", "2.36"), ("new", "2.37")):
            record_images(log, [(Source("sample"), Image(digest, "sample", "amd64", (), {"libc6": libc}))])
    mixed(A, "old", "22.05.8", "old")
    [change] = changes_of(store, mixed(B, own, version, "new"))
    assert (change.cause, change.why) == ("image", why)


def test_a_change_of_host_names_what_differs(store):
    host = Host("one", "6.1", "x86_64", "bubblewrap")
    night(store, A, provenance={"host": host})
    [change] = changes_of(store, night(store, B, provenance={"host": replace(host, kernel="6.12")}))
    assert change.why == "the host changed: kernel 6.1 → 6.12"


def test_a_new_version_is_compared_with_the_one_below_it_even_if_that_is_retired(store):
    assert causes(store, night(store, {"gnu@8.32": C, GNU: A, "uutils@0.1": B})) == []
    [change] = changes_of(store, night(store, {"gnu@9.7": B, "gnu@9.10": B, "busybox@1.37": C}))
    assert (change.cause, list(map(str, change.targets))) == ("new-version", ["gnu@9.7"])
    assert change.why == "a new version, compared with gnu@9.1"


def test_versions_that_a_row_is_first_asked_about_are_not_new(store):
    night(store, {"gnu@9.7": A})
    assert causes(store, night(store, {"gnu@8.32": B, GNU: C, "uutils@0.1": A, "uutils@0.2": B})) == []


def test_a_cut_that_only_moves_is_no_change_but_a_difference_before_it_is(store):
    def cut_at(text):
        raw = blobs.Blob(Observation(Status.COMPLETED, 0, b"." * OUTPUT_CAP, b"", (Limit.OUTPUT,)))
        with store.write() as tx:
            blobs.put(tx, raw)
        provenance = {"observation": raw.digest, "limits_hit": (Limit.OUTPUT,)}
        return causes(store, night(store, samples.prints(text), provenance=provenance))

    texts = ["at <time>\nat 12:3", "at <time>\nat <time>\na", "on <time>\nat <time>\na"]
    assert list(map(cut_at, texts)) == [[], [], ["nothing"]]


def test_a_new_version_is_not_compared_with_a_stale_one(store):
    night(store, A)
    assert causes(store, night(store, {"gnu@9.7": B}, of=samples.reproducer("ls -l"))) == []


def test_a_cell_that_disagrees_with_itself_is_flaky_and_never_a_change(store):
    night(store, A)
    night(store, [B, C])
    assert flaky(store) == [True]
    for does in (B, A, C):
        night(store, does)
    assert (changes_since(store, None), to_be_told(store), flaky(store)) == ([], [], [True])


def test_a_flaky_cell_that_settles_on_something_else_is_a_change_in_the_end(store, monkeypatch):
    night(store, A)
    night(store, [B, A])
    assert causes(store, night(store, B)) == []
    monkeypatch.setattr(history, "FLAKY_FOR", timedelta(seconds=-1))
    assert causes(store, night(store, B)) == ["nothing"]
    assert flaky(store) == [False]


def test_a_change_whose_rerun_errs_waits_for_the_next_run(store):
    night(store, A)
    assert causes(store, night(store, [B, None])) == []
    assert causes(store, night(store, None)) == []
    assert causes(store, night(store, B)) == ["nothing"]


def test_a_cancelled_run_does_not_swallow_a_change(store):
    night(store, A)
    run = samples.request(store, GNU)
    samples.record(store, samples.claim(store, run), B)
    assert cancel_run(store, run, "a test") == 1
    assert causes(store, night(store, B)) == ["nothing"]


def test_a_run_that_was_overtaken_does_not_report_the_change_backwards(store):
    night(store, A)
    slow = samples.request(store, GNU, "gnu@9.7")
    samples.record(store, samples.claim(store, slow), A)
    night(store, B, of=samples.reproducer("ls -l"))
    samples.record(store, samples.claim(store, slow), A)
    assert [change.cause for change in changes_since(store, None)] == ["edited"]


def test_another_order_of_lines_is_a_change_only_if_five_measurements_agree(store):
    up, down = samples.prints("1\n2\n"), samples.prints("2\n1\n")
    night(store, {GNU: up, "gnu@9.7": up})
    run = night(store, {GNU: [down, down, down, down, up], "gnu@9.7": down})
    assert [list(map(str, change.targets)) for change in changes_of(store, run)] == [["gnu@9.7"]]
    assert flaky(store) == [True, False]


def test_a_one_off_has_no_changes(store):
    for does in (A, B):
        night(store, does, kept=False)
    assert changes_since(store, None) == []


def test_new_drains_come_first(store):
    job = samples.reproducer("srun true")
    night(store, dict.fromkeys(["slurm@22.05", "slurm@24.11"], samples.cluster()), of=job)
    run = night(store, {"slurm@22.05": samples.cluster(job="FAILED"), "slurm@24.11": samples.cluster(True)}, of=job)
    assert [change.kind for change in changes_of(store, run)] == ["new-drain", "cluster"]


def test_a_failed_expectation_is_news_only_when_it_starts_to_fail(store):
    def expecting(text):
        return samples.reproducer(f"# /// crossver\n# [[expect]]\n# stdout = '{text}'\n# ///\nls")

    made = [night(store, A, of=expecting(text)) for text in "abbab"]
    assert [len(news_of(store, run).newly_failed) for run in made] == [0, 1, 0, 0, 1]
    assert set(to_be_told(store)) == {made[1], made[4]}


@pytest.mark.parametrize(
    ("gate", "does", "header", "failures", "unknowns"),
    [
        ("drain", [samples.cluster()], "", 0, 0),
        ("drain", [samples.cluster(True), samples.cluster()], "", 1, 0),
        ("drain", [Behaviour(Status.SETUP_FAILED, 1, "", "")], "", 0, 1),
        ("drain", [Behaviour(Status.SETUP_FAILED, 1, "", "")], "# [[expect]]\n# status = 'setup-failed'\n", 0, 0),
        ("divergence", [samples.cluster()], "", 0, 0),
        ("divergence", [samples.cluster(job="FAILED")], "", 1, 0),
        ("change", [samples.cluster(True)], "", 0, 0),
    ],
)
def test_a_gate_fails_on_its_finding_and_never_passes_what_was_not_seen(store, gate, does, header, failures, unknowns):
    job = samples.reproducer(f"# /// crossver\n{header}# ///\nsrun true")
    run = night(store, {"slurm@22.05": samples.cluster(), "slurm@24.11": does}, of=job, repeat=2)
    ruling = check_fail_on([gate], show.answer_of_run(store, run), changes_of(store, run))
    assert (len(ruling.failures), len(ruling.unknowns)) == (failures, unknowns)


def test_a_declared_race_that_goes_the_other_way_is_flaky_but_a_new_drain_is_news(store):
    racing = samples.reproducer("# /// crossver\n# race = 'two daemons answer'\n# ///\nsrun true")

    def night(behaviour):
        return changes_of(store, samples.run(store, {"slurm@24.11": behaviour}, of=racing))

    night(samples.cluster(job="FAILED"))
    assert night(samples.cluster(job="CANCELLED")) == []
    assert [result.flaky for result in show.show(store, "one").results] == [True]
    assert [change.kind for change in night(samples.cluster(drained=True))] == ["new-drain"]


DEBIAN, SITE = "gnu@9.7+trixie", "gnu@9.7+site"


@pytest.mark.parametrize(
    ("before", "new", "why"),
    [
        ({GNU: A, DEBIAN: B}, {SITE: B}, None),
        ({GNU: A, DEBIAN: B}, {SITE: A}, f"a new build, compared with {DEBIAN}"),
        ({DEBIAN: A, SITE: B}, {"gnu@9.7+third": B}, None),
        ({DEBIAN: A, SITE: B}, {"gnu@9.8+site": B}, None),
        ({DEBIAN: A, SITE: B}, {"gnu@9.8+site": A}, f"a new version, compared with {SITE}"),
        ({"gnu@9.6+site": B, DEBIAN: A}, {SITE: B}, None),
        ({GNU: A}, {DEBIAN: A, SITE: B}, f"a new version, compared with {GNU}"),
    ],
)
def test_a_new_build_is_compared_with_the_one_that_it_stands_beside_or_follows(store, before, new, why):
    night(store, before)
    assert [change.why for change in changes_of(store, night(store, new))] == ([why] if why else [])


def test_a_digest_says_which_build_changed(store):
    night(store, {DEBIAN: A})
    news = news_of(store, night(store, {SITE: B}))
    assert [change.cause for change in news.changes] == ["new-build"]
    assert " on gnu 9.7+site\n" in message_of(news).body
