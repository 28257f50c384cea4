"""The provider's real client, a model that goes by what it is sent, and real applications."""

import json
import re
import shlex
from pathlib import Path

import pytest

from artemis_hookspecs import Case
from tests.support.android.bench import adb_server
from tests.support.android.live import APPS
from tests.support.desktop import EDITOR, browser
from tests.support.in_process import command  # noqa: F401
from tests.support.scripted_model import use
from tests.support.scripted_tester import PASS, Player, audit, do, number_of, section, verdict

MANUAL = (Path(__file__).parents[3] / "docs/prompts.md").read_text(encoding="utf-8")
SHOP = """<!doctype html><meta charset="utf-8"><title>Shop</title>
<h1>Welcome</h1><main hidden>{button}<p id="total">Nothing paid</p></main>{popup}
<script>
  const [main, total] = document.querySelectorAll("main, #total");
  main.hidden = Boolean(document.querySelector("#accept"));
  const pay = () => (total.textContent = "Total: {total} yuan");
</script>"""
POPUP = '<button id="accept" onclick="main.hidden = false; this.remove()">Accept</button>'
PAY = '<button onclick="pay()">Pay</button>'
MOVED = f"<details><summary>More</summary>{PAY}</details>"


@pytest.fixture
def host(open_host, model, monkeypatch):
    monkeypatch.setenv("ARTEMIS_DESKTOP_MODE", "private")
    monkeypatch.setenv("ARTEMIS_SCRIPT_SETTLE", "0")
    host = open_host(settings=model.settings)
    host.packages.enable("cua-driver")
    return host


@pytest.fixture
def shop(host, model, tmp_path):
    def run(mode="flash", *, button=PAY, popup="", total=42):
        page = tmp_path / "shop.html"
        page.write_text(SHOP.format(button=button, popup=popup, total=total), encoding="utf-8")
        model.decide = shopper
        model.asked.clear()
        prompt, settings = "Pay. The total is 42 yuan.", {"script.timeout": 3}
        apps = {"shop": browser(page)}
        return host.tasks.run(
            Case("PAY", "Paying", prompt, mode=mode, apps=apps, settings=settings)
        )

    return run


def shopper(asked):
    """Remembers nothing: every choice follows from the request."""
    screen, script = section(asked, "Screen"), section(asked, "Script")
    if "plan" in asked.tools:
        return use("plan", steps=["Pay"], expectations=["The total is 42 yuan"])
    if "audit" in asked.tools:
        return audit("Total: 42 yuan" in section(asked, "What was done"))
    if "verdict" in asked.tools:
        return verdict(asked, "Total: 42 yuan" in screen, exact_check_suffices=True)
    if "Not observed yet" in screen:
        return use("launch", app="shop")
    if section(asked, "Steps so far").endswith("launch shop => ok"):
        return use("wait", text="Welcome", seconds=60)
    if "Total: " not in screen:
        if script and number_of(asked, 'button "Pay"') is not None:
            return use("resume", step=int(re.search(r'^(\d+)\. .*"Pay"', script, re.M)[1]))
        for control in ('"Accept"', 'button "Pay"', '"More"'):
            if (number := number_of(asked, control)) is not None:
                return use("click", control=number)
        return use("wait", seconds=0.2)
    return conclusion(asked, re.search(r"Total: \d+ yuan", screen)[0])


def conclusion(asked, total):
    done = section(asked, "Checks so far")
    if "finding" in asked.tools:
        if done or "42" in total:
            return use("finish", reason="paid once")
        return use("finding", title="Overpaid", expected="42", actual=total, severity="defect")
    which = {"expectation": 1} if section(asked, "Plan") else {"claim": "The total is 42 yuan"}
    return PASS if done else use("expect", **which, text="Total: 42 yuan")


def test_the_manuals_case_passes_is_replayed_and_compiles(
    host,
    model,
    command,  # noqa: F811
    tmp_path,
):
    cases, compiled = re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)[:2]
    (tmp_path / "cases.yaml").write_text(cases, encoding="utf-8")
    model.decide = Player(
        do("launch", app="editor"),
        do("type", text="你好，世界", intent="输入文字"),
        do("expect", "textbox", claim="编辑区显示所输入的文字", value="你好，世界"),
        PASS,
    )
    script = re.search(r"```sh\n(.*?)```", MANUAL, re.S)[1]
    script = re.sub(r"http://\S+", model.url, script)
    printed = []
    for line in script.splitlines():
        latest = "".join(task.id for task in host.tasks.list(limit=1))
        printed.append(command(*shlex.split(line.replace("TASK", latest), comments=True)[1:]))

    assert len(model.asked) == 5
    _, first = host.tasks.list()
    assert f"replayed: the script of task {first.id}" in printed[2]
    assert (tmp_path / "edit.yaml").read_text(encoding="utf-8") == compiled


def test_a_vanished_popup_and_a_moved_button_are_repaired_and_a_regression_is_not(shop, model):
    first = shop(popup=POPUP)
    assert first.verdict == "passed", first.reason

    repaired = shop(button=MOVED)
    assert repaired.verdict == "passed", repaired.reason
    names = [step.name for step in repaired.steps]
    assert any(name.startswith("repair: click") and "More" in name for name in names)

    regression = shop(button=MOVED, total=41)
    assert (regression.verdict, model.asked) == ("failed", [])
    assert "Total: 41 yuan" in regression.reason
    assert not any("Accept" in step.name for step in regression.steps)


def test_pro_plans_acts_and_has_the_real_picture_judged(shop, model):
    task = shop("pro")

    assert (task.verdict, len(task.checks)) == ("passed", 2), task.reason
    [judged] = [asked for asked in model.asked if "verdict" in asked.tools]
    assert judged.pictures == [shop_picture(task).path.read_bytes()]


def shop_picture(task):
    files = {file.id: file for call in task.calls for file in call.evidence}
    return files[task.checks[-1].evidence[-1]]


def test_exploring_reports_a_finding_with_its_picture(shop):
    task = shop("explore", total=43)

    assert (task.verdict, task.reason) == ("failed", "1 finding; paid once")
    assert "Total: 43 yuan" in task.checks[0].detail
    assert shop_picture(task).media_type == "image/png"


@pytest.fixture
def phone(host, tmp_path):
    host.packages.enable("android")
    with adb_server(tmp_path) as bench:
        host.settings.save("android.server", bench.address)
        yield bench.plug()
        assert bench.unplug_all() == []


def test_a_prompt_that_names_nothing_starts_on_what_the_phone_shows(host, model, phone):
    model.decide = Player(do("expect", '"Home screen"', claim="It is at home"), PASS)
    first, second = (host.tasks.run(Case("HOME", "Home", "See the home screen.")) for _ in "12")

    assert (first.verdict, second.verdict, len(model.asked)) == ("passed", "passed", 3)
    assert second.checks[0].source.kind == "android"


def test_one_prompt_uses_the_desktop_and_a_phone_and_keeps_their_evidence_apart(host, model, phone):
    def desktop_picture(asked):
        steps = host.tasks.get(host.tasks.list()[0].id).steps
        return verdict(asked, True, evidence=steps[1].after.id)

    def honest(asked):
        return verdict(asked, "Saved 已下单" in section(asked, "Screen of the android"))

    judges = iter([desktop_picture, honest])
    model.decide = Player(
        do("launch", app="editor"),
        do("type", text="已下单"),
        do("expect", "textbox", claim="The editor has it", value="已下单"),
        do("remember", "textbox", name="order"),
        do("launch", app="notes"),
        do("set", "textbox", value="${saved.order}"),
        do("click", '"Save"'),
        do("judge", claim="The phone saved it"),
        do("judge", claim="The phone saved it"),
        PASS,
        judge=lambda asked: next(judges)(asked),
    )

    apps = {"editor": EDITOR, "notes": APPS["notes"]}
    task = host.tasks.run(Case("BOTH", "Both", "Copy the order to the phone.", apps=apps))

    assert task.verdict == "passed", task.reason
    assert [check.source.kind for check in task.checks] == ["desktop", "android"]
    assert "not what it was shown" in task.steps[-2].error
    assert "The phone saved it: unverified" in json.dumps([each.text for each in model.asked])
