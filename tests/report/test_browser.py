"""The page in headless Chromium."""

import shutil
from xml.etree import ElementTree

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def open_page(browser, html, tmp_path):
    """Every test also fails on a console message, an error or a request beyond the file."""
    page, path, events = browser.new_page(), tmp_path / "report.html", []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(str(error)))
    page.on("request", lambda request: events.append(request.url))

    def opened(name):
        path.write_text(html(name), encoding="utf-8")
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]


def models(page):
    return page.locator("#leaderboard tbody tr:visible summary").all_text_contents()


def test_the_leaderboard_sorts_and_filters(open_page, run):
    page, board = open_page("regression"), run("regression").leaderboard
    assert models(page) == board["model"].tolist()
    table = page.locator("#leaderboard")
    for heading, column in (("Fit", "fit_seconds"), ("Model", "model")):
        expected = board.sort_values(column)["model"].tolist()
        table.get_by_role("button", name=heading, exact=True).click()
        assert models(page) == expected
        table.locator("th[aria-sort]").click()
        assert models(page) == expected[::-1]
    for _ in range(2):
        table.locator("th[title^=Corrected]").click()
        assert models(page)[-1] == board["model"][0]  # The best has no p-value.

    controls = page.locator("[data-table=leaderboard]")
    controls.get_by_role("searchbox").fill("RIDG")
    assert models(page) == ["ridge"]
    controls.get_by_role("searchbox").fill("")
    controls.get_by_role("checkbox").check()
    assert set(models(page)) == set(run("regression").retained)
    controls.get_by_role("checkbox").uncheck()
    controls.get_by_role("combobox").select_option("tree and boosting")
    assert models(page) == ["cart"]


def test_hostile_names_are_plain_text(open_page):
    page = open_page("hostile")
    assert page.evaluate("window.hacked") is None and page.locator("script").count() == 1
    assert page.locator("h1").inner_text() == "Predicting </title><b>$y_$"
    assert "<script>window.hacked = 1</script>" in page.locator("#verdict").inner_text()
    assert "\\x1b[31m" in page.locator("#columns").text_content()
    assert '$x^$ id="a" url(#b)' in page.locator("#figure-importance text").all_text_contents()


def test_a_figure_can_be_saved_from_the_page(open_page):
    page = open_page("regression")
    with page.expect_download() as download:
        page.locator("#figure-importance button").click()
    assert download.value.suggested_filename == "importance.svg"
    assert "x0" in ElementTree.parse(download.value.path()).getroot().itertext()


@pytest.mark.parametrize("name", ["hostile", "study"])
def test_nothing_widens_the_page_on_a_phone(open_page, name):
    page = open_page(name)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
