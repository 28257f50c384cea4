"""What must hold on every page: users' text stays text, and everyone can use it."""

import pytest
from playwright.sync_api import expect

from artemis_hookspecs import (
    CallError,
    Check,
    Facts,
    OriginalCase,
    Receipt,
    Section,
    Table,
    Text,
    Verdict,
)
from tests.support.browser import NARROW, WIDE, overflows, serious_violations, signed_in, visiting
from tests.support.console import nothing_written, save_review
from tests.support.packages import install, manifest
from tests.support.staged_runs import contributing, picture

TEXT = "\"'></textarea></title><x-planted autofocus onfocus=alert(1)>{{7*7}}%s<script>"
BLOCKS = [Text(TEXT), Text(TEXT, "markdown"), Facts({TEXT: TEXT}), Table([TEXT], [[TEXT]])]


@pytest.fixture
def extensions():
    return [contributing(lambda _task: [Section("planted", TEXT, BLOCKS)])]


@pytest.fixture
def paths(stage, host, api):
    """Every page of a host that holds script-like text wherever a user or a tool can put it."""

    def play(run):
        run.warn(TEXT)
        files = (
            stage.shot("after", picture(), point=[9, 9], flaw=TEXT),
            stage.file(TEXT.encode(), "<x-planted>.txt", "text/html"),
        )
        with run.step(TEXT) as step:
            reply = Receipt("completed", summary=TEXT, data={TEXT: TEXT}, attachments=files)
            call = stage.call("click", reply, text=TEXT)
            stage.call("click", Receipt("unknown", error=CallError("x", TEXT, resources=held)))
            step.fail(TEXT)
        return Verdict("failed", TEXT, (Check(TEXT, "failed", call.source, (call.id,), TEXT),))

    held = ("desktop:stage",)
    width = {"preferred": 300, "minimum": 200, "maximum": 400}
    kinds = ("initial_prompt", "form")
    panels = [{"id": k, "title": TEXT, "side": "right", "kind": k, "width": width} for k in kinds]
    field = {"id": "a", "label": TEXT, "description": TEXT, "kind": "choice", "options": [TEXT]}
    workspace = {"panels": panels, "fields": [field]}
    install(host, manifest("planted", name=TEXT, description=TEXT, workspace=workspace))
    case = stage.case(
        play, TEXT, TEXT, original=OriginalCase(TEXT, TEXT, TEXT), device=TEXT, rounds=2
    )
    batch = host.tasks.submit([case], TEXT)
    task = host.tasks.execute(host.tasks.list(oldest_first=True)[0].id)
    host.tasks.reverify(task.id, "blocked", TEXT, TEXT)
    host.settings.save("web.allowed_hosts", TEXT)
    assert save_review(api, task, execution_note=TEXT, execution_accuracy="通过").is_success
    assert save_review(api, task, plugin="planted", a=TEXT).is_success
    lists = ["/", "/batches", f"/batches/{batch.id}", "/queue", f"/?q={TEXT}&case_id={TEXT}"]
    return [*lists, "/new", "/resources", "/settings", "/tasks/<x-planted>", f"/tasks/{task.id}"]


@pytest.mark.parametrize(
    ("locale", "theme", "viewport"), [("en", "light", WIDE), ("zh-CN", "dark", NARROW)]
)
def test_pages_keep_text_as_text_fit_the_screen_and_pass_axe(
    browser, address, host, paths, locale, theme, viewport
):
    def check():
        assert page.locator("x-planted, script:not([src])").count() == 0, page.url
        assert not overflows(page), page.url
        assert serious_violations(page) == [], page.url

    options = {"locale": locale, "color_scheme": theme, "viewport": viewport}
    with visiting(browser, address, **options) as context, nothing_written(host):
        page = context.new_page()
        page.goto("/")
        check()
        page = signed_in(context)
        for path in paths:
            page.goto(path)
            check()
        expect(page.locator("h1")).to_contain_text(TEXT)
        expect(page.locator(".review textarea").first).to_have_value(TEXT)
        page.locator("details:not(.menu)").evaluate_all("all => all.forEach(d => d.open = true)")
        expect(page.locator("#steps [data-preview] pre")).to_have_text(TEXT)
        page.keyboard.type("[]c")
        check()
        page.keyboard.press("?")
        check()
