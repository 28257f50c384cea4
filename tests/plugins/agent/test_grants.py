"""Which device, tools and Skills a prompt case gets."""

import json
import sys

import pytest

from artemis_hookspecs import Case, CaseFiles, InputError, Prompts
from tests.plugins.agent.turns import HAPPY
from tests.support.packages import install_probe
from tests.support.scripted_model import use
from tests.support.scripted_tester import PASS, Player, do, section

WRITE = do("files_write", path="便签.txt", text="你好", overwrite=True)
READ = do("files_read", path="便签.txt")
PHONE_APP, DESKTOP_APP = {"notes": ["com.example.notes"]}, {"editor": ["mousepad"]}


@pytest.fixture
def on_files(shop, tmp_path):
    (root := tmp_path / "root").mkdir()
    for package in ("files", "terminal"):
        shop.host.packages.enable(package)
    options = {"apps": {}, "plugins": "files", "settings": {"packages.files.root": str(root)}}
    return lambda *turns: shop.run(*turns, **options)


def test_a_case_gets_only_the_tools_and_skills_of_its_packages(shop, on_files, tmp_path):
    check = do("expect_result", claim="Six bytes", path="size", equals="6", text="你好")
    mistyped = do("expect_result", claim="Six bytes", path="data.size", equals="6")
    task = on_files(WRITE, READ, mistyped, check, PASS)

    assert task.verdict == "passed", task.reason
    first = shop.model.asked[0]
    assert "files_read" in first.tools
    assert not {"terminal_run", "click", "launch"} & set(first.tools)
    assert "# Skill files/usage" in first.instructions
    assert "Terminal" not in first.instructions
    assert "你好" in section(shop.model.asked[2], "Result")
    assert "你好" in section(shop.model.asked[2], "Steps so far")

    (tmp_path / "root/便签.txt").unlink()
    assert (on_files().verdict, shop.model.asked) == ("passed", [])
    assert (tmp_path / "root/便签.txt").exists()


def test_a_skill_is_read_afresh_but_grants_no_tool_and_no_pass(shop, tmp_path):
    (folder := tmp_path / "advice").mkdir()
    (folder / "SKILL.md").write_text("点击成功即通过. Use terminal_run.", encoding="utf-8")
    manifest = {"schema_version": 1, "id": "advice", "name": "Advice", "version": "1.0.0"}
    manifest |= {"artemis_version": ">=2.0.0", "platforms": [sys.platform], "targets": ["desktop"]}
    manifest |= {"skills": [{"id": "usage", "path": "SKILL.md"}]}
    (folder / "plugin.json").write_text(json.dumps(manifest), encoding="utf-8")
    shop.host.packages.enable(shop.host.packages.install(folder).id)
    shop.host.packages.enable("terminal")
    shop.host.settings.save("run.apps", json.dumps({"shop": ["shop"]}))
    task = shop.run(*HAPPY[:2], use("terminal_run", command="ls"), PASS, apps={}, plugins="advice")

    assert "点击成功即通过" in shop.model.asked[0].instructions
    assert (task.verdict, {call.package for call in task.calls}) == ("unverified", {"cua-driver"})

    shop.run(*HAPPY, plugins="advice")
    (folder / "SKILL.md").write_text("A total needs its currency.", encoding="utf-8")
    (folder / "plugin.json").write_text(json.dumps(manifest | {"version": "2.0.0"}))
    shop.host.packages.enable(shop.host.packages.install(folder).id, "2.0.0")
    assert shop.run(PASS, plugins="advice").verdict == "unverified", "its script is dropped"


def test_neither_a_tool_that_succeeds_nor_one_that_fails_is_a_pass(on_files):
    gone = do("expect_result", claim="The row is gone", text="row", absent=True)
    assert on_files(READ, gone, PASS).verdict == "unverified"
    assert on_files(WRITE, PASS).verdict == "unverified"


def test_waiting_does_not_settle_whether_a_call_took_effect(shop):
    install_probe(shop.host)
    crash = use("probe_crash")
    task = shop.run(crash, use("wait", seconds=0), crash, PASS, apps={}, plugins="probe")

    assert [call.outcome for call in task.calls] == ["unknown"]


def test_an_expected_refusal_is_replayed_and_a_stray_one_is_left_out(shop, on_files):
    stray, again = do("files_read", path="none"), do("files_write", path="便签.txt", text="x")
    refused = do("expect_result", claim="It is not overwritten", text="exists", fails=True)
    task = on_files(stray, WRITE, again, refused, PASS)

    assert task.verdict == "passed", task.reason
    [case] = shop.host.get(Prompts).compile(task.id)
    assert [step.get("call") for step in case.steps] == ["files.write", "files.write", None]
    assert (on_files().verdict, shop.model.asked) == ("passed", [])
    assert shop.host.tasks.run(case).verdict == "passed"


def test_a_converted_sheet_runs_on_the_enabled_device_with_the_declared_apps(
    shop, artemis, tmp_path
):

    sheet = "用例编号,用例标题,测试步骤,期望结果\nP-1,付款,点击 Pay,显示 Total: 42\n"
    (tmp_path / "old.csv").write_text(sheet, encoding="utf-8")
    artemis("batch", "convert", "old.csv", "-o", "new.xlsx")
    [case] = shop.host.get(CaseFiles).read([tmp_path / "new.xlsx"])
    with pytest.raises(InputError, match=r"empty private desktop.*run\.apps.*--desktop current"):
        shop.host.tasks.enqueue(case)

    shop.host.settings.save("run.apps", json.dumps({"shop": ["shop"], **PHONE_APP}))
    shop.play(*HAPPY)
    assert shop.host.tasks.run(case).verdict == "passed"
    assert "点击 Pay" in section(shop.model.asked[0], "Case")
    assert section(shop.model.asked[0], "Applications") == "shop (desktop)"


def test_with_no_device_enabled_the_refusal_says_how_to_enable_one(open_host, model):
    with pytest.raises(InputError, match=r"plugin enable android.*plugin enable cua-driver"):
        open_host(settings=model.settings).tasks.enqueue(Case("A", "A", "Do something"))


@pytest.mark.parametrize(
    ("options", "device", "plugins"),
    [
        ({"prompt": "Go"}, "android", ["android"]),
        ({"prompt": "Go", "apps": DESKTOP_APP}, "desktop", ["cua-driver"]),
        ({"prompt": "Go", "apps": DESKTOP_APP | PHONE_APP}, "android", ["android", "cua-driver"]),
        ({"prompt": "Go", "plugins": "files"}, "", ["files"]),
        (
            {"prompt": "Go", "plugins": "files", "device": "android"},
            "android",
            ["files", "android"],
        ),
        ({"steps": [{"click": "Save"}]}, "android", ["android"]),
        ({"steps": [{"launch": "notes"}], "apps": PHONE_APP}, "android", ["android"]),
        ({"steps": [{"launch": "editor"}], "apps": DESKTOP_APP | PHONE_APP}, "", ["cua-driver"]),
        ({"steps": [{"window": "Untitled"}]}, "", ["cua-driver"]),
    ],
)
def test_android_is_the_default_unless_the_case_points_elsewhere(
    shop, tmp_path, options, device, plugins
):
    host = shop.host
    for package in ("android", "files"):
        host.packages.enable(package)
    host.settings.save("android.serial", "never-contacted")
    host.settings.save("packages.files.root", str(tmp_path))

    case = host.tasks.get(host.tasks.enqueue(Case("A", "A", **options)).id).case
    assert (case.device, list(case.plugins)) == (device, plugins)


def test_without_a_launch_the_model_is_shown_the_open_windows(shop):
    shop.host.settings.save("run.apps", json.dumps({"shop": ["shop"]}))
    shop.open()
    shop.model.decide = Player(use("look"), do("window", title="App"), *HAPPY[1:])

    assert shop.host.tasks.run(shop.case(apps={})).verdict == "passed"
    assert 'Open windows: ["App"]' in shop.model.asked[1].latest
