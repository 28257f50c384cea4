import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import docx
import pytest
from playwright.sync_api import expect

from artemis_hookspecs import Case, ConflictError, Exports, InputError, Prompts, Relay
from tests.plugins.agent.turns import EXPECT, HAPPY, LAUNCH, PAY
from tests.support.browser import (  # noqa: F401
    NARROW,
    address,
    api,
    browser,
    overflows,
    page,
    serious_violations,
)
from tests.support.scripted_model import use
from tests.support.scripted_screen import control
from tests.support.scripted_tester import PASS, do, section

# ruff: noqa: F811


@pytest.fixture
def host(shop):
    return shop.host


@contextmanager
def about_to_blunder(shop):
    """A task whose model is choosing the wrong button. It answers when the block ends."""
    thinking, told = threading.Event(), threading.Event()

    def blunder(asked):
        thinking.set()
        told.wait(120)
        return do("click", "Delete")(asked)

    shop.extras = [control("button", "Delete")]
    shop.play(LAUNCH, blunder, PAY, EXPECT, PASS)
    task = shop.host.tasks.enqueue(shop.case())
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(shop.host.tasks.execute, task.id)
        try:
            assert thinking.wait(120)
            yield task
        finally:
            told.set()
    assert (running.result().verdict, shop.clicked) == ("passed", ["Pay"])
    assert section(shop.model.asked[2], "Guidance") == '"别删除 <b>"'
    assert shop.host.tasks.get(task.id).steps[1].name == "guidance: 别删除 <b>"


def test_guidance_from_python_overtakes_the_action_being_chosen(shop, host):
    prompts = host.get(Prompts)
    with about_to_blunder(shop) as task:
        assert not prompts.guide(task.id, "别删除 <b>", "tester").delivered

    assert [(each.by, each.delivered) for each in prompts.guidance(task.id)] == [("tester", True)]
    with pytest.raises(ConflictError, match="has ended"):
        prompts.guide(task.id, "too late")


def test_guidance_comes_from_another_process(shop, artemis):
    with about_to_blunder(shop) as task:
        artemis("guide", task.id[:8], "别删除", "<b>")


def test_guidance_and_the_script_go_over_http(shop, api):
    with about_to_blunder(shop) as task:
        path = f"/api/tasks/{task.id}"
        assert api.post(f"{path}/guidance", json={"text": " "}).status_code == 422
        assert api.post(f"{path}/guidance", json={"text": "别删除 <b>"}).status_code == 201
        assert api.get(f"{path}/script").status_code == 409

    assert api.post(f"{path}/guidance", json={"text": "late"}).status_code == 409
    assert api.post("/api/tasks/t0/guidance", json={"text": "nobody"}).status_code == 404
    assert [each["delivered"] for each in api.get(f"{path}/guidance").json()] == [True]
    assert "- launch: shop" in api.get(f"{path}/script").text


def test_guidance_is_given_on_the_tasks_page(shop, page):
    with about_to_blunder(shop) as task:
        page.goto(f"/tasks/{task.id}")
        page.set_viewport_size(NARROW)
        assert (serious_violations(page), overflows(page)) == ([], False)
        page.get_by_role("textbox", name="Guidance for the model").fill("别删除 <b>")
        page.get_by_role("button", name="Send guidance").click()
        expect(page.get_by_role("row", name="别删除 <b>")).to_contain_text("Not yet read")

    expect(page.get_by_role("link", name="Save as a script")).to_be_visible()
    expect(page.get_by_role("button", name="Send guidance")).to_have_count(0)


def test_guidance_interrupts_a_replay_and_never_carries_a_secret(shop, host, monkeypatch):
    monkeypatch.setenv("SHOP_PIN", "hunter-2-two")
    shop.run(*HAPPY, secrets="SHOP_PIN")
    shop.play(do("resume", step=1))
    task = host.tasks.enqueue(shop.case(secrets="SHOP_PIN"))
    host.get(Prompts).guide(task.id, "The PIN is hunter-2-two")

    assert host.tasks.execute(task.id).verdict == "passed"
    assert section(shop.model.asked[0], "Guidance") == '"The PIN is ${secret.SHOP_PIN}"'
    assert host.get(Prompts).guidance(task.id)[0].text == "The PIN is ${secret.SHOP_PIN}"


def test_guidance_that_no_model_would_read_is_refused(shop, host):
    script = host.tasks.enqueue(Case("A", "A", steps=[{"window": "App"}]))
    with pytest.raises(ConflictError, match="no model to guide"):
        host.get(Prompts).guide(script.id, "Hurry")
    lent = host.tasks.enqueue(shop.case())
    host.get(Relay).lend(lent.id, "a worker", [], {})
    with pytest.raises(ConflictError, match="farm's worker"):
        host.get(Prompts).guide(lent.id, "Hurry")
    with pytest.raises(InputError, match="2,000"):
        host.get(Prompts).guide(host.tasks.enqueue(shop.case()).id, "x" * 2001)


def test_guidance_is_refused_while_a_task_waits_for_a_worker(shop):
    task = shop.host.tasks.enqueue(shop.case())
    shop.host.settings.save("farm.database", "postgresql:///artemis")
    with pytest.raises(ConflictError, match="farm's worker"):
        shop.host.get(Prompts).guide(task.id, "Hurry")


def test_each_question_is_kept_with_its_tokens_and_all_that_was_shown(shop):
    task = shop.run(*HAPPY)

    kept = [file.path.read_text(encoding="utf-8") for file in task.files]
    assert all(asked.latest in text for asked, text in zip(shop.model.asked, kept, strict=True))
    assert shop.model.asked[0].instructions in kept[0]
    assert task.steps[0].after.id in kept[1]
    counted = [e.data["input_tokens"] for e in task.events if e.kind == "model.asked"]
    assert counted == [len(asked.text) // 4 for asked in shop.model.asked]


def test_pages_and_reports_tell_a_model_run_a_replay_and_a_repair_apart(shop, host, api, tmp_path):
    driven, replayed = shop.run(*HAPPY), shop.run()
    shop.button = "Buy"
    repaired = shop.run(do("click", "Buy"), use("resume", step=3))

    def told(task, language):
        path = tmp_path / f"{task.id}-{language}.docx"
        host.get(Exports).task(task.id, "docx", to=path, language=language)
        html = api.get(f"/tasks/{task.id}", headers={"accept-language": language}).text
        return "\n".join(docx.Document(path).element.body.itertext()), html

    for text in told(driven, "en"):
        assert re.search(r"(?s)Driven by the model.*\d in \(0 cached\).*model-004\.txt", text)
    for text in told(replayed, "zh"):
        assert re.search(f"(?s)脚本重放.*{driven.id}", text)
    for text in told(repaired, "en"):
        assert re.search(r"(?s)Replay with repairs.*2\. Pay for it.*saw none.*Repairing", text)


def test_the_manuals_python_example_guides_a_task(shop, host):
    manual = (Path(__file__).parents[3] / "docs/prompts.md").read_text(encoding="utf-8")
    task = host.tasks.enqueue(shop.case())
    exec(re.search(r"```python\n(.*?)```", manual, re.S)[1], names := {})
    names["help_out"](host, task.id)

    assert len(host.get(Prompts).guidance(task.id)) == 1
