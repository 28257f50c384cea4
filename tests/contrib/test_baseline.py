import hashlib
import re
from pathlib import Path
from zipfile import ZipFile

import pytest
from PIL import Image
from playwright.sync_api import expect

from artemis_hookspecs import Exports
from tests.support.contrib import CONTRIB
from tests.support.packages import InProcessTools, completed, install, manifest, passing
from tests.support.reports import word_text
from tests.support.video import pictured

SIZE = (200, 100)


def screen(*dots, colour=(200, 0, 0), size=SIZE):
    image = Image.new("RGB", size, (100, 100, 100))
    for dot in dots:
        image.putpixel(dot, colour)
    return image


@pytest.fixture(autouse=True)
def _installed(contrib):
    contrib("artemis-baseline")


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "基准").mkdir()
    screen().save(folder / "首页.png")
    return folder


@pytest.fixture
def showing():
    return {}


@pytest.fixture
def host(open_host, functions, folder, showing):
    tools = InProcessTools(
        "desk",
        look=lambda trace: pictured(trace, "desktop:test", **showing),
        act=lambda _trace: completed(),
    )
    host = open_host(plugins=[functions, tools], settings={"packages.baseline.folder": str(folder)})
    declared = {"look": {"effect": "read"}, "act": {}}
    install(host, manifest("desk", declared, targets=["desktop"], resources=["desktop:test"]))
    host.packages.enable("baseline")
    return host


@pytest.fixture
def case(functions, showing):
    def make(image, calls=("look",), flaw="", id="V-1", **arguments):
        def play(run):
            showing.update(image=image, flaw=flaw)
            for tool in calls:
                with run.step(tool):
                    if tool != "wait":
                        run.call("desk", tool)
            return passing(run.call("baseline", "compare", {"name": "首页", **arguments}))

        return functions.case(play, id, plugins=["desk", "baseline"])

    return make


@pytest.fixture
def compare(host, case):
    return lambda *args, **options: host.tasks.run(case(*args, **options)).calls[-1]


@pytest.mark.parametrize(
    ("image", "arguments", "outcome", "changed"),
    [
        (screen(), {}, "completed", 0),
        (screen((5, 5), colour=(100, 100, 101)), {}, "failed", 1),
        (screen((5, 5), colour=(100, 100, 108)), {"tolerance": 8}, "completed", 0),
        (screen((5, 5), colour=(100, 100, 109)), {"tolerance": 8}, "failed", 1),
        (screen((5, 5), (6, 5)), {"allowed_pixels": 2}, "completed", 2),
        (screen((5, 5), (6, 5)), {"allowed_pixels": 1}, "failed", 2),
        (screen((5, 5), (6, 5)), {"ignore": [[0, 0, 6, 10**12]]}, "failed", 1),
        (screen((5, 5), (6, 5)), {"ignore": [[5, 5, 2, 1], [900, 0, 1, 1]]}, "completed", 0),
        (screen(size=(200, 101)), {"allowed_pixels": 500}, "failed", None),
    ],
)
def test_pixels_are_counted_exactly(compare, image, arguments, outcome, changed):
    call = compare(image, **arguments)
    assert (call.outcome, call.data.get("changed")) == (outcome, changed)
    assert call.data["matches"] == (outcome == "completed")


def test_nothing_matches_that_was_not_really_compared(compare, folder):
    (folder / "cut.png").write_bytes((folder / "首页.png").read_bytes()[:60])
    screen().save(folder / "eps.png", "EPS")
    screen().save(folder / "tiff.png", "TIFF")
    refusals = [
        ("no_picture", {"calls": ()}),
        ("no_picture", {"calls": ("look", "act")}),
        ("no_picture", {"calls": ("look", "wait")}),
        ("no_picture", {"calls": ("look", "absent")}),
        ("unusable_picture", {"flaw": "covered"}),
        ("nothing_compared", {"ignore": [[0, 0, *SIZE]]}),
        ("nothing_compared", {"allowed_pixels": 20_000}),
        ("no_baseline", {"name": "other"}),
        ("unusable_baseline", {"name": "cut"}),
        ("unusable_baseline", {"name": "eps"}),
        ("unusable_baseline", {"name": "tiff"}),
        ("invalid_name", {"name": "../基准/首页"}),
    ]
    calls = [compare(screen(), **options) for _, options in refusals]
    assert [call.error.code for call in calls] == [code for code, _ in refusals]
    assert {call.outcome for call in calls} == {"not_executed"}
    left = sorted(path.name for path in folder.iterdir())
    assert left == ["cut.png", "eps.png", "tiff.png", "首页.png"]


def test_page_and_word_show_the_pictures_of_that_day(host, case, folder, page, tmp_path):
    task = host.tasks.run(case(screen((50, 20), (60, 30))))
    (folder / "首页.png").unlink()
    host.packages.disable("baseline")
    call = task.calls[-1]
    assert call.data["box"] == [50, 20, 11, 11]
    difference = Image.open(call.evidence[-1].path)
    assert difference.getpixel((50, 20)) == (220, 38, 38) != difference.getpixel((150, 80))

    page.goto(f"/tasks/{task.id}")
    expect(page.locator("#sections")).to_contain_text("Differs from the baseline")
    expect(pictures := page.locator("#sections img")).to_have_count(3)
    for picture, file in zip(pictures.all(), call.evidence, strict=True):
        assert page.request.get(picture.get_attribute("src")).body() == file.path.read_bytes()

    report = host.get(Exports).task(task.id, "docx", to=tmp_path / "r.docx", language="zh")
    assert "与基准图不一致" in word_text(report)
    with ZipFile(report) as word:
        embedded = {hashlib.sha256(word.read(name)).hexdigest() for name in word.namelist()}
    assert {file.sha256 for file in call.evidence} <= embedded


def test_accepting_takes_only_what_is_unambiguous(host, case, folder, command):
    cases = [case(screen((1, 1))), case(screen((2, 2)), id="V-2"), case(screen(), id="V-3")]
    batch = host.tasks.submit(cases)
    first, _, same = (host.tasks.execute(t.id) for t in host.tasks.list(oldest_first=True))

    def accept(*arguments, exit):
        return command("baseline", "accept", *arguments, "--to", folder, exit=exit)

    assert "different pictures for '首页'" in accept(batch.id, exit=2)
    assert "no new or changed picture" in accept(same.id, exit=2)
    assert "named other" in accept(first.id, "首页", "other", exit=2)
    assert Image.open(folder / "首页.png").tobytes() == screen().tobytes()
    accept(first.id, exit=0)
    assert host.tasks.run(case(screen((1, 1)))).calls[-1].data["matches"]


def test_its_package_keeps_the_contract(command):
    passed = {each["id"] for each in command.json("check", "baseline", "--live")["passed"]}
    assert {"common.contract", "common.side_effects"} <= passed


def test_the_readmes_case_on_a_real_desktop(command):
    readme = (CONTRIB / "artemis-baseline/README.md").read_text("utf-8")
    cases = re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1]
    for package in ("baseline", "cua-driver"):
        command("plugin", "enable", package)

    def run(text, exit):
        Path("look.yaml").write_text(text, "utf-8")
        return command.json("run", "look.yaml", exit=exit)["tasks"][0]

    first = run(cases, 1)
    assert first["verdict"] == "blocked"
    assert f"artemis baseline accept {first['id']}" in first["reason"]
    command("baseline", "accept", first["id"], "--to", "baselines")
    assert run(cases, 0)["verdict"] == "passed"
    changed = run(cases.replace("世界", "朋友"), 1)
    assert (changed["verdict"], "pixels differ" in changed["reason"]) == ("failed", True)
