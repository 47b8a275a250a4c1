"""The pages in real Chromium."""

import itertools

import pytest
from playwright.sync_api import expect

from tests.pages.conftest import MARKUP, OBJECTION
from tests.support.browser import chromium
from tests.support.panel import PROPOSAL, SEATS, reply

pytestmark = pytest.mark.real_host
GREEN = "rgb(21, 120, 74)"
CUT_OFF = """[...document.querySelectorAll("section, .scroll, pre")]
    .filter(it => it.scrollWidth > it.clientWidth).map(it => it.closest("section").id)"""
BRIGHTNESS = """it => ["color", "backgroundColor"].map(name => +getComputedStyle(it)[name].match(/\\d+/g)[1])"""


@pytest.fixture
def visit(tmp_path, home):
    """Open a page. Every test also shows that it asked for nothing else, and broke no rule of its policy."""
    requests, complaints, opened = [], [], []
    with chromium(home) as browser:

        def open_page(report, width=1100, **options):
            (path := tmp_path / report.file_name).write_text(report.text)
            tab = browser.new_page(viewport={"width": width, "height": 800}, **options)
            tab.on("request", lambda request: requests.append(request.url))
            tab.on("console", lambda message: complaints.append(message.text))
            tab.on("pageerror", complaints.append)
            opened.append(path.as_uri())
            tab.goto(opened[-1])
            return tab

        open_page.opened = opened
        yield open_page
    assert (requests, complaints) == (opened, [])


def background(tab):
    return tab.evaluate("getComputedStyle(document.querySelector('section')).backgroundColor")


def test_votes_and_thresholds_are_drawn_to_scale(contested, visit):
    approval, quorum = visit(contested.export(1)).locator(".tally > svg").all()

    def percent(bar, part):
        whole, box = bar.bounding_box(), bar.locator(part).last.bounding_box()
        return 100 * (box["x"] + box["width"] - whole["x"]) / whole["width"]

    drawn = [percent(approval, ".for rect"), percent(approval, ".through")]
    drawn += [percent(quorum, ".against rect"), percent(quorum, ".through"), percent(quorum, ".absent rect")]
    assert drawn == pytest.approx([75, 55, 80, 60, 100], abs=0.5)


def test_dark_follows_the_system_and_print_is_light_with_every_ballot_open(contested, visit):
    light, dark = (visit(contested.export(1), color_scheme=scheme) for scheme in ("light", "dark"))
    reasoning = dark.locator(".ballot > p").first

    assert background(light) == "rgb(255, 255, 255)" != background(dark)
    assert not reasoning.evaluate("it => it.checkVisibility()")
    dark.emulate_media(media="print")
    assert background(dark) == background(light)
    assert reasoning.evaluate("it => it.checkVisibility()")


def test_markup_stays_text_and_every_page_fits_a_phone(marked_up, visit):
    for report in (marked_up.dao.export(1), marked_up.dao.export(run="last"), marked_up.dao.export()):
        tab = visit(report, width=360)

        assert tab.locator("#planted, img, a, main script").count() == 0
        assert MARKUP.partition("`")[0] in tab.locator("main").text_content()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        assert tab.evaluate(CUT_OFF) == []
        assert (
            tab.locator(".rails:visible").count() == tab.locator(".graph").count() == (report.file_name != "dao.html")
        )


def test_the_list_is_searched_by_any_word_and_by_verdict(contested, visit):
    contested.host.replies = dict.fromkeys(SEATS, reply("against"))
    contested.decide(**PROPOSAL | {"title": "Sell crème brûlée", "affected_paths": ["src/menu.py"]})
    tab = visit(contested.export())

    def found(words="", verdict=""):
        tab.get_by_role("searchbox").fill(words)
        tab.get_by_role("combobox").select_option(value=verdict)
        return tab.locator(".entry:visible summary > .dim").all_text_contents()

    assert (found("BRULEE sell"), found("theme.py"), found("nowhere")) == (["#2"], ["#1"], [])
    assert tab.locator("#shown").text_content() == "Showing 0 of 2."
    assert (found(verdict="Approved"), found()) == (["#1"], ["#2", "#1"])
    assert (found("#1"), found("#11"), found("contrast"), found(verdict="Rejected or ended")) == (
        ["#1"],
        [],
        ["#1"],
        ["#2"],
    )
    assert tab.locator(".trend circle").count() == 1


def test_a_search_ignores_labels_and_is_applied_again_after_back(held, visit):
    held.host.replies = {}
    held.decide(**PROPOSAL | {"title": "Unopposed"})
    tab = visit(held.export())
    tab.get_by_role("searchbox").fill("against")
    expect(tab.locator("#shown")).to_have_text("Showing 1 of 2.")

    tab.goto("about:blank")
    tab.go_back()
    visit.opened.append(tab.url)

    expect(tab.get_by_role("searchbox")).to_have_value("against")
    expect(tab.locator(".entry:visible summary > .dim")).to_have_text(["#1"])


@pytest.mark.parametrize("width", [360, 1100])
def test_a_held_proposals_first_screen_has_the_objection_and_nothing_is_green_in_its_votes(held, visit, width):
    tab = visit(held.export(1), width=width)

    def fills():
        return set(tab.locator("#votes rect").evaluate_all("all => all.map(it => getComputedStyle(it).fill)"))

    expect(tab.locator(".hero").get_by_text(OBJECTION)).to_be_in_viewport(ratio=1)
    assert GREEN not in fills()
    tab.locator("#votes").evaluate("it => it.className = ''")
    assert GREEN in fills()


def test_on_a_phone_a_verdict_leaves_the_count_clear(held, visit):
    entry = visit(held.export(), width=360).locator(".entry")
    entry.scroll_into_view_if_needed()

    count, verdict = (entry.locator(part).bounding_box() for part in (".count", ".pill"))

    assert verdict["y"] >= count["y"] + count["height"]


@pytest.mark.confined
def test_findings_a_proof_and_costs_fit_and_can_be_read_in_light_and_dark(proved, visit):
    for width, scheme in itertools.product((360, 1100), ("light", "dark")):
        tab = visit(proved.dao.export(1), width=width, color_scheme=scheme)

        expect(tab.locator(".objection")).to_be_in_viewport(ratio=1)
        expect(tab.locator("#findings details pre")).to_be_visible()
        assert tab.locator("#cost tfoot td").last.text_content().strip() == "$0.50"
        assert tab.evaluate(CUT_OFF) == []
        ink, paper = tab.locator("#findings pre").first.evaluate(BRIGHTNESS)
        assert (paper - ink) * (1 if scheme == "light" else -1) > 150
