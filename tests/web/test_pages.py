"""Each question, walked in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.measured_site import HOSTILE, NEW_DRAIN, TOKEN

pytestmark = pytest.mark.real

LS = "What does ls say to an option that it does not know?"
WITH_THE_MINUS = "init_post_opt returns -ESPANK_ERROR"
WITHOUT_THE_MINUS = "init_post_opt returns ESPANK_ERROR"
PAGES = [
    *("", "drains", "targets", "targets/gnu@9.1", "changes", "runs", "ask", "sign-in", "reference"),
    *(
        "reproducers/ls-garbage?against=gnu",
        "reproducers/hostile",
        "diff?from=gnu@9.1&to=uutils@0.0.17",
        "search?q=tick",
    ),
]


def row_of(page, text):
    return page.get_by_role("row").filter(has_text=text)


def marks(page, text):
    return [" ".join(cell.split()) for cell in row_of(page, text).get_by_role("cell").all_inner_texts()]


def fact(page, name):
    return page.locator(f"dt:has-text('{name}') + dd")


def sign_in(site, page):
    page.goto(f"{site.url}sign-in?next=/ask")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{site.url}ask")


@pytest.mark.smoke
def test_the_matrix_has_a_letter_for_each_behaviour_and_marks_drains(site, page):
    page.goto(site.url)
    assert marks(page, NEW_DRAIN) == [*["A no drain"] * 2, "B! DRAINS"]
    assert [mark[0] for mark in marks(page, LS)[:11]] == list("AAAAAAAABCD")


def test_not_measured_stale_flaky_and_error_each_say_what_they_are(site, page):
    page.goto(site.url)
    assert marks(page, "cases/edited")[1:7] == ["– not measured", "stale", *["– not measured"] * 3, "A second"]
    assert re.fullmatch(r"A~ tmp\.\w+, flaky", marks(page, "cases/chance")[2])
    assert marks(page, "cases/erring")[2] == "error"


def test_filters_are_kept_in_the_address(site, page):
    page.goto(site.url)
    page.get_by_label("only drains").check()
    page.get_by_label("Tag").select_option("spank")
    page.get_by_role("button", name="Filter").click()
    page.wait_for_url("**/?*drains=1*")
    page.goto(page.url)
    expect(page.get_by_label("only drains")).to_be_checked()
    assert page.locator("th[scope=row]").all_inner_texts() == [WITH_THE_MINUS]


@pytest.mark.smoke
def test_drains_gives_the_reason_and_the_jobs_fate_and_leads_to_the_log(site, page):
    page.goto(f"{site.url}drains")
    assert marks(page, NEW_DRAIN) == [
        *["no drain job COMPLETED"] * 2,
        "DRAINS job PENDING (requeued); n1 drained: Prolog error",
    ]
    row_of(page, NEW_DRAIN).get_by_text("DRAINS").click()
    expect(page.locator("mark", has_text="state set to DRAIN")).to_be_visible()
    expect(page.get_by_role("heading", level=1)).to_contain_text("slurm@24.11")


def test_a_reproducer_shows_each_behaviour_once_and_compares_any_two(site, page):
    page.goto(site.url)
    page.get_by_role("link", name=LS).click()
    expect(page.locator("article.behaviour")).to_have_count(5)
    page.get_by_role("link", name="Compare the others with D").click()
    newest = page.locator("article.behaviour", has_text="1.37.0")
    expect(newest.locator("summary")).to_have_text("Differs from D: only error text")
    expect(newest.locator("del").first).to_have_text("entries which start")


def test_a_version_never_measured_says_so_and_shows_both_neighbours(site, page):
    page.goto(f"{site.url}targets")
    page.get_by_label("Version").fill("slurm@23.02")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("slurm@23.02 is not measured")
    expect(page.locator("th[scope=col]")).to_have_text(["22.05.8", "24.11.5"])
    page.get_by_role("link", name="slurm@24.11.5", exact=True).click()
    expect(page.locator(".lead")).to_contain_text("a node drains in 2")


@pytest.mark.smoke
def test_a_diff_leads_with_new_drains_and_is_no_all_clear(site, page):
    page.goto(f"{site.url}diff")
    page.get_by_role("link", name="slurm@22.05.8 → slurm@24.11.5").click()
    counts = "7 cells compared, 2 different; 0 measured only on slurm@22.05.8, 1 only on slurm@24.11.5"
    expect(page.locator(".lead")).to_contain_text(counts)
    expect(page.get_by_role("heading", level=2).first).to_have_text("Now fails")
    expect(page.locator("article").first).to_contain_text(NEW_DRAIN)
    expect(page.locator("article").first).to_contain_text("new drain")
    expect(page.get_by_text("has no real GPUs")).to_be_visible()


@pytest.mark.parametrize(
    ("line", "where"),
    [
        ("[2025-03-04T05:06:07.890] drain_nodes: node gpu-17.example.org state set to DRAIN", "init_post_opt"),
        ("/usr/bin/ls: unrecognized option '--colour'", LS),
        ("Submitted batch job 4711", "cases/job-id"),
    ],
)
def test_a_line_from_another_sites_log_finds_who_prints_it(site, page, line, where):
    page.goto(f"{site.url}search")
    page.get_by_label("Message").fill(line)
    page.keyboard.press("Enter")
    expect(page.locator("article").first).to_contain_text(where)


def test_a_pattern_shows_its_misses_and_offers_one_that_holds(site, page):
    page.goto(f"{site.url}reproducers/ls-garbage")
    page.get_by_label("Will this pattern hold").fill("unrecognized option")
    page.keyboard.press("Enter")
    expect(fact(page, "misses")).to_have_text("uutils 0.0.17, 0.0.30")
    page.get_by_role("link", name="Try that").click()
    expect(page.get_by_text("It matches in all 13 measured cells; measured only on")).to_be_visible()


def test_a_pattern_is_tried_on_the_raw_text_that_a_test_would_see(site, page):
    page.goto(f"{site.url}reproducers/job-id?pattern=^Submitted batch job [0-9]{{6}}$")
    expect(fact(page, "matches")).to_have_text("slurm 24.11.5")


def test_a_wrong_pattern_stays_in_its_field_beside_the_message(site, page):
    assert page.goto(f"{site.url}reproducers/ls-garbage?pattern=a(").status == 400
    expect(page.get_by_role("alert")).to_contain_text("is not a regular expression")
    expect(page.get_by_label("Will this pattern hold")).to_have_value("a(")


def test_a_cell_shows_raw_beside_normalised_and_a_command_that_repeats_it(site, page):
    page.goto(site.url)
    row_of(page, "cases/job-id").get_by_text("Submitted batch job").click()
    expect(page.locator(".sides pre")).to_have_text(["Submitted batch job 730001", "Submitted batch job <job>"])
    expect(page.get_by_role("table", name="What the masks replaced")).to_contain_text("730001")
    expect(fact(page, "source")).to_have_text("trixie")
    _, *arguments = page.locator(".copyable pre").first.inner_text().split()
    assert "Submitted batch job <job>" in site.crossver(*arguments).stdout
    page.reload()
    expect(page.locator(".strip li")).to_have_text(["A", "A"])


def test_looking_back_stays_in_the_past_from_page_to_page(site, page):
    page.goto(site.url)
    page.get_by_label("As of").fill(site.before_the_edit)
    page.get_by_role("button", name="Look back").click()
    page.wait_for_url("**/?as_of=*")
    page.get_by_role("table").get_by_role("link", name="cases/edited").click()
    expect(page.locator("article pre")).to_have_text("first")
    page.get_by_role("link", name="Back to now").click()
    expect(page.locator("article pre")).to_have_text("second")


def test_a_change_names_its_cause_and_leads_to_the_cells_history(site, page):
    page.goto(f"{site.url}changes")
    change = page.locator("article", has_text="cases/edited")
    expect(change).to_contain_text("the reproducer was edited")
    change.get_by_role("link", name="gnu@9.7").click()
    expect(page.locator(".strip li")).to_have_text(["A", "B", "B"])


@pytest.mark.smoke
def test_a_script_is_asked_watched_shared_and_kept(site, page, browser):
    sign_in(site, page)
    page.get_by_role("textbox", name="Script").fill("sleep 3\nmv --from-the-browser")
    for version in ("9.7", "0.0.30"):
        page.get_by_label(version, exact=True).check()
    page.get_by_role("button", name="Measure").click()
    expect(page.locator("td.awaited")).to_have_count(2)
    expect(page.get_by_role("status")).to_have_text("Finished: 2 behaviours on 2 targets.")
    with browser.new_context() as stranger:
        other = stranger.new_page()
        other.goto(page.url)
        expect(other.locator("article").first).to_contain_text("mv: unrecognized option '--from-the-browser'")
        expect(other.get_by_role("button", name="Keep")).to_have_count(0)
        other.goto(site.url)
        expect(row_of(other, "sleep 3")).to_have_count(0)
        page.get_by_role("button", name="Keep in the matrix").click()
        page.wait_for_url("**/reproducers/ask/*")
        other.reload()
        expect(row_of(other, "sleep 3")).to_have_count(1)


def test_a_refused_script_is_not_lost(site, page):
    sign_in(site, page)
    script = "\n# /// crossver\n# timout = 5\n# ///\necho '</textarea>\t'"
    page.get_by_role("textbox", name="Script").fill(script)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("alert")).to_contain_text('Line 3: unknown key "timout"')
    expect(page.get_by_role("textbox", name="Script")).to_have_value(script)


def test_a_note_is_added_and_an_outcome_retracted(site, page):
    site.crossver("run", site.crossver.write("doubted.sh", "echo doubted"), "--on", "gnu@9.1")
    sign_in(site, page)
    page.goto(site.url)
    row_of(page, "cases/doubted").get_by_role("cell").get_by_text("doubted").click()
    page.get_by_label("Note on this behaviour").fill(HOSTILE)
    page.get_by_label("Link").fill("https://example.org/fix")
    page.get_by_role("button", name="Add note").click()
    expect(page.locator(".note")).to_contain_text(HOSTILE)
    page.get_by_label("Why this outcome is wrong").fill("a full disk")
    page.get_by_role("button", name="Retract").click()
    page.get_by_role("button", name="Yes, retract it").click()
    expect(page.locator(".strip li")).to_have_text(["retracted"])
    page.get_by_role("link", name="cases/doubted").click()
    expect(page.get_by_role("main")).to_contain_text("Nothing is measured")
    expect(page.get_by_role("main")).to_contain_text("a full disk")


def test_copy_as_markdown_fills_the_clipboard(site, page):
    page.goto(f"{site.url}reproducers/ls-garbage")
    page.get_by_text("Copy as Markdown").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith(site.crossver("show", "ls-garbage", "--format", "markdown").stdout)


def test_the_arrow_keys_walk_the_matrix(site, page):
    page.goto(site.url)
    page.get_by_role("table").get_by_role("link", name=WITH_THE_MINUS).focus()
    for key in (*["ArrowRight"] * 3, "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text(f"slurm@24.11.5: {WITHOUT_THE_MINUS}")


def test_a_question_is_asked_and_answered_without_javascript(site, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        sign_in(site, page)
        page.get_by_role("textbox", name="Script").fill("sleep 1; echo plain")
        page.get_by_label("9.7", exact=True).check()
        page.get_by_role("button", name="Measure").click()
        expect(page.locator("article pre")).to_have_text("plain")


@pytest.mark.parametrize("address", PAGES)
def test_a_page_fits_a_phone_fetches_nothing_from_elsewhere_and_runs_no_output(site, page, address):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.goto(site.url + address).status == 200
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert [url for url in fetched if not url.startswith(site.url) or url.endswith("/x")] == []
    assert page.locator("main script").count() == 0


def test_the_pages_follow_the_readers_colour_scheme(site, page):
    papers = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        page.goto(site.url)
        papers.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert papers == ["rgb(255, 255, 255)", "rgb(20, 23, 27)"]


def test_an_unknown_reproducer_is_not_found(site, page):
    assert page.goto(f"{site.url}reproducers/ls-garbge").status == 404
    assert 'did you mean "ls-garbage"' in page.inner_text("main")


def test_an_empty_store_says_what_to_do(crossver, page):
    with crossver.serving() as address:
        for path in ("", "drains", "targets", "diff", "search?q=a", "changes", "runs", "ask"):
            page.goto(address + path)
            assert "crossver " in page.inner_text("main"), path


def test_the_demo_prints_a_link_that_signs_in(crossver, page):
    with crossver.started("demo", "--port", "0") as demo:
        announced = next(line for line in demo.stderr if "http://" in line)
        page.goto(next(word for word in announced.split() if word.startswith("http")))
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        assert "ticket" not in page.url
