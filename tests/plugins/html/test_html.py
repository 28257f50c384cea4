from contextlib import contextmanager
from io import BytesIO

import pytest
from PIL import Image as Pillow
from playwright.sync_api import expect

from artemis_hookspecs import Facts, Image, Section, Table, Text
from tests.support.browser import NARROW, browser, overflows, serious_violations, visiting
from tests.support.packages import install
from tests.support.reports import AWKWARD, exported
from tests.support.staged_runs import MANIFEST, REPORTING, Stage, contributing, picture

__all__ = ["browser"]


@pytest.fixture
def stage(open_host):
    stage = Stage()
    stage.extra, extra = [], contributing(lambda _task: stage.extra)
    only, settings = [*REPORTING, "markdown", "player"], {"language": "en"}
    stage.host = open_host(only=only, plugins=[stage, extra], settings=settings)
    install(stage.host, MANIFEST)
    return stage


@contextmanager
def opened(browser, folder, **options):
    """The start page from disk. It fails if anything outside the folder is asked for."""
    with visiting(browser, f"{folder.as_uri()}/", offline=True, **options) as context:
        page = context.new_page()
        page.goto("index.html")
        yield page


def colour_of(image):
    image.scroll_into_view_if_needed()
    image.evaluate("image => image.decode()")
    shown = Pillow.open(BytesIO(image.screenshot())).convert("RGB")
    return shown.getpixel((shown.width // 2, shown.height // 2))


def clicking(stage, *contents, media_type="image/png"):
    def play(_run):
        for content in contents:
            stage.click(stage.shot("after", content, media_type))

    return play


def test_a_moved_folder_shows_each_case_its_own_picture_of_the_same_name(stage, browser, tmp_path):
    plays = clicking(stage, picture("red")), clicking(stage, picture("blue"))
    batch, _tasks = stage.batch(*plays)
    folder = exported(stage, batch, "html").rename(tmp_path / "别处 #1")
    stage.host.tasks.delete(batch.id)
    with opened(browser, folder) as page:
        page.get_by_role("link", name="TC-1").click()
        assert colour_of(page.locator("img")) == (255, 0, 0)
        page.keyboard.press("n")
        expect(page.locator("h1")).to_contain_text("TC-2")
        assert colour_of(page.locator("img")) == (0, 0, 255)
        page.get_by_role("link", name="Nightly").click()
        expect(page.locator("h1")).to_have_text("Nightly")


def test_pictures_load_as_they_come_into_view_and_open_in_a_viewer(stage, browser):
    task = stage.run(clicking(stage, *(picture((0, level, 0)) for level in range(60))))
    with opened(browser, exported(stage, task, "html")) as page:
        first, last = page.locator(".step img").first, page.locator(".step img").last
        assert colour_of(first) == (0, 0, 0)
        assert page.evaluate("[...document.images].filter(it => it.naturalWidth).length") < 30
        assert colour_of(last) == (0, 59, 0)
        last.click()
        page.keyboard.press("ArrowLeft")
        expect(page.locator("dialog figcaption")).to_contain_text("59 / 60 · Step 59")
        assert colour_of(page.locator("dialog img")) == (0, 58, 0)


def test_a_picture_that_browsers_cannot_show_is_converted(stage, browser):
    task = stage.run(clicking(stage, picture("red", format="TIFF"), media_type="image/tiff"))
    with opened(browser, exported(stage, task, "html")) as page:
        assert colour_of(page.locator("img")) == (255, 0, 0)


def test_a_long_list_is_searched_filtered_and_shown_in_parts(stage, browser):
    batch, _tasks = stage.batch(stage.ending("failed", "合计不对"), *[print] * 204, ran=1)
    with opened(browser, exported(stage, batch, "html")) as page:
        rows = page.locator("#cases tbody tr:visible")
        expect(rows).to_have_count(200)
        page.get_by_role("button", name="Show more").click()
        expect(rows).to_have_count(205)
        page.get_by_role("searchbox").fill("tc-205")
        expect(rows).to_have_count(1)
        page.get_by_role("combobox").select_option("Failed")
        expect(page.get_by_role("status")).to_have_text("0 / 205")
        page.get_by_role("searchbox").fill("合计")
        rows.get_by_role("link").click()
        page.locator("[data-section=checks] td a").click()
        assert colour_of(page.locator("dialog img")) == (128, 128, 128)


def test_any_text_stays_text_and_nothing_is_fetched_for_it(stage, browser, tmp_path):
    (own := tmp_path / "own.png").write_bytes(picture("red"))
    texts, markup = list(AWKWARD), '"><img src=x onerror="throw 1">'
    blocks = [Facts(dict(zip(texts, texts, strict=True))), Table([markup], [[markup]])]
    stage.extra = [Section("extra", markup, [*blocks, Text(markup, "code"), Image(own, markup)])]
    prompt = f"**Bold** ![a](elsewhere.png) {markup}"
    task = stage.run(lambda _run: None, title=markup, prompt=prompt)
    with opened(browser, exported(stage, task, "html")) as page:
        expect(page.locator("[data-section=extra] dd")).to_have_text(list(AWKWARD.values()))
        expect(page.locator(".prose strong")).to_have_text("Bold")
        expect(page.locator("img")).to_have_attribute("alt", markup)
        assert colour_of(page.locator("img")) == (255, 0, 0)


def test_pages_are_accessible_in_both_themes_and_fit_a_phone(stage, browser):
    batch, _tasks = stage.batch(stage.ending("failed", "No"), stage.ending("passed"), print, ran=2)
    with opened(browser, exported(stage, batch, "html", language="zh")) as page:
        grounds = set()
        for _page in ("the list", "a task"):
            for _theme in range(2):
                page.get_by_role("button", name="浅色 / 深色").click()
                grounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
                assert serious_violations(page) == []
            page.set_viewport_size(NARROW)
            assert not overflows(page)
            page.get_by_role("link").first.click()
        assert len(grounds) == 2
