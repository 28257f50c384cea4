import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from artemis_hookspecs import (
    Case,
    CaseFiles,
    ConflictError,
    InputError,
    Prompts,
    Scripts,
)
from artemis_host import Host
from tests.plugins.agent.turns import HAPPY, JUDGE, LAUNCH, PAY, honest
from tests.support.in_process import command  # noqa: F401
from tests.support.scripted_model import use
from tests.support.scripted_screen import control
from tests.support.scripted_tester import PASS, do, section

RENAMED = do("click", 'button "Buy"')


def test_a_rerun_asks_nothing_and_has_evidence_of_its_own(shop):
    first, second = shop.run(*HAPPY), shop.run()

    assert (second.verdict, shop.model.asked, shop.clicked) == ("passed", [], ["Pay"])
    assert second.reason == f"replayed: the script of task {first.id}"
    assert all(cited.startswith(second.id) for cited in second.checks[0].evidence)


def test_a_button_that_only_changed_its_place_needs_no_model(shop):
    shop.run(*HAPPY)
    shop.play()
    shop.screen.windows[0].controls.insert(0, control("button", "Delete everything"))

    assert shop.host.tasks.run(shop.case()).verdict == "passed"
    assert (shop.model.asked, shop.clicked) == ([], ["Pay"])


def test_a_step_that_no_longer_fits_is_repaired_once_and_the_repair_wins_from_then_on(shop):
    shop.run(*HAPPY)
    shop.button = "Buy"
    repaired = shop.run(RENAMED, do("resume", step=3))

    assert repaired.verdict == "passed"
    assert [(step.name[:12], step.status) for step in repaired.steps[1:3]] == [
        *(("Pay for it", "failed"), ("repair: clic", "done"))
    ]
    assert "stopped before step 2" in section(shop.model.asked[0], "Script")

    shop.extras = [control("button", "Pay")]
    third = shop.run()
    assert (third.verdict, shop.model.asked, shop.clicked) == ("passed", [], ["Buy"])
    assert repaired.id in third.reason


def test_a_popup_that_is_no_longer_there_is_skipped_with_no_blind_click(shop):
    shop.popup = True
    shop.run(LAUNCH, do("click", "Accept"), *HAPPY[1:])
    shop.popup = False

    assert (shop.run(do("resume", step=3)).verdict, shop.clicked) == ("passed", ["Pay"])
    assert (shop.run().verdict, shop.model.asked) == ("passed", [])


def test_a_regression_fails_without_the_model_being_asked(shop):
    shop.run(*HAPPY)
    shop.total = "Total: 41"
    task = shop.run(*HAPPY)

    assert (task.verdict, shop.model.asked) == ("failed", [])
    shop.total = "Total: 42"
    assert (shop.run().verdict, shop.model.asked) == ("passed", [])


def test_a_repair_cannot_get_round_a_check_and_a_failed_one_is_not_kept(shop):
    shop.run(*HAPPY)
    shop.button, shop.total = "Buy", "Total: 41"
    lax = do("expect", claim="The total is 42", text="Total")
    task = shop.run(RENAMED, do("resume", step=4), lax, PASS, do("resume", step=3))

    assert (task.verdict, [check.outcome for check in task.checks]) == ("failed", ["failed"])
    assert "no check can be skipped" in shop.model.asked[2].latest
    assert shop.run(PASS).verdict == "unverified"
    shop.button, shop.total = "Pay", "Total: 42"
    assert (shop.run().verdict, shop.model.asked) == ("passed", [])


def test_an_application_that_closes_is_a_failure_and_not_repaired(shop):
    shop.run(*HAPPY)
    shop.play()
    shop.screen.show(control("button", "Pay", on=lambda: shop.screen.windows.clear()))

    assert (shop.host.tasks.run(shop.case()).verdict, shop.model.asked) == ("failed", [])


def test_a_check_that_only_a_model_can_judge_is_judged_again(shop):
    shop.run(LAUNCH, PAY, JUDGE, PASS, judge=honest)
    task = shop.run(judge=honest)

    assert (task.verdict, len(shop.model.asked)) == ("passed", 1)
    assert f"Evidence id: {task.id}" in shop.model.asked[0].latest
    shop.total = "Total: 41"
    assert shop.run(judge=honest).verdict == "failed"


def test_a_remembered_value_is_read_afresh(shop):
    shop.extras = [control("text", "Code 111", id="code"), control("textbox", "Code", value="")]
    remember, fill = do("remember", "Code 111", name="code"), {"value": "${saved.code}"}
    task = shop.run(LAUNCH, remember, do("set", "textbox", **fill), *HAPPY[1:])
    assert len(task.checks) == 1
    shop.extras[0] = control("text", "Code 222", id="code")

    assert (shop.run().verdict, shop.model.asked) == ("passed", [])
    assert shop.screen.inputs[0][1]["value"] == "Code 222"


def test_a_repair_cannot_replace_a_value_that_a_check_compares_with(shop):
    shop.extras = [control("text", "Code 111", id="code")]
    same = do("expect", claim="The code stays", text="${saved.code}")
    shop.run(LAUNCH, do("remember", "Code 111", name="code"), PAY, same, PASS)
    shop.button = "Buy"

    def lose_the_code(asked):
        shop.extras = []
        return RENAMED(asked)

    task = shop.run(lose_the_code, do("remember", "Total", name="code"), do("resume", step=4))
    assert (task.verdict, "Code 111" in task.reason) == ("failed", True)


def test_a_row_is_found_by_its_words_after_the_rows_change_places(shop):
    def row(name):
        remove = control("button", "Remove", on=lambda: removed.append(name))
        return control("row", "", control("cell", name), remove)

    removed, shop.extras = [], [row("Tea"), row("Cup")]
    shop.run(LAUNCH, do("click", "Remove"), *HAPPY[1:])
    shop.extras.reverse()

    assert (shop.run().verdict, removed) == ("passed", ["Tea", "Tea"])


def test_a_changed_prompt_or_the_setting_drops_the_script(shop):
    shop.run(*HAPPY)

    for change in ({"prompt": "Pay, and see 42"}, {"settings": {"agent.replay": False}}):
        assert (shop.run(*HAPPY, **change).verdict, len(shop.model.asked)) == ("passed", 5)


def test_no_older_script_passes_what_the_model_has_since_failed(shop):
    shop.total = "Total: 41"
    shop.run(LAUNCH, PAY, do("expect", claim="The total is 42", text="Total"), PASS)

    assert shop.run(*HAPPY, settings={"agent.replay": False}).verdict == "failed"
    assert shop.run(*HAPPY).verdict == "failed"


def test_a_failed_replay_that_a_person_passed_drops_the_script(shop):
    shop.run(*HAPPY)
    shop.total = "Sum: 42"
    stale = shop.run()
    assert "replayed: the script of task" in stale.reason
    shop.host.tasks.reverify(stale.id, "passed", "only the wording is new", "tester")

    check = do("expect", claim="The total is 42", text="Sum: 42")
    assert shop.run(LAUNCH, PAY, check, PASS).verdict == "passed"


def test_a_pass_that_a_person_overruled_is_not_replayed_even_as_repaired(shop):
    first = shop.run(*HAPPY)
    shop.button = "Buy"
    repaired = shop.run(RENAMED, do("resume", step=3))
    shop.button = "Pay"
    shop.host.tasks.reverify(first.id, "failed", "it checked the wrong total", "tester")

    assert (shop.run(*HAPPY).verdict, len(shop.model.asked)) == ("passed", 5)
    assert (shop.run().verdict, shop.model.asked) == ("passed", [])
    for task, why in ((first, "failed, not passed"), (repaired, f"overruled.*{first.id}")):
        with pytest.raises(ConflictError, match=why):
            shop.host.get(Prompts).compile(task.id)


def test_the_script_outlives_the_task_that_wrote_it(shop):
    first, _ = shop.run(*HAPPY), shop.run()
    shop.host.tasks.delete(first.id)

    assert (shop.run().verdict, shop.model.asked) == ("passed", [])


def test_nothing_is_replayed_by_coordinates(shop):
    turns = (LAUNCH, use("click_at", x=5, y=7), *HAPPY[1:])
    task = shop.run(*turns)

    assert (task.verdict, shop.screen.inputs[0]) == ("passed", ("click_at", {"x": 5, "y": 7}))
    with pytest.raises(ConflictError, match="aimed at a position"):
        shop.host.get(Prompts).compile(task.id)
    assert (shop.run(*turns).verdict, len(shop.model.asked)) == ("passed", 6)


def test_a_compiled_file_is_readable_and_runs_with_no_model_set(
    shop,
    command,  # noqa: F811
    tmp_path,
    monkeypatch,
):
    task = shop.run(
        LAUNCH, use("click", control=9), use("look"), *HAPPY[1:], settings={"script.timeout": "0"}
    )
    assert command("compile", task.id[:7]).splitlines()[-7:] == [
        "      script.timeout: 0",
        "    steps:",
        "      - launch: shop",
        "      - name: Pay for it",
        "        click: {role: button, name: Pay}",
        "      - name: The total is 42",
        "        expect: {text: 'Total: 42'}",
    ]
    command("compile", task.id, "-o", "pay.yaml")
    assert "--force" in command("compile", task.id, "-o", "pay.yaml", exit=2)

    monkeypatch.setenv("ARTEMIS_SCRIPT_SETTLE", "0")
    shop.play()
    [rerun] = command.json("run", "pay.yaml", plugins=[shop.screen])["tasks"]
    assert (rerun["mode"], rerun["verdict"]) == ("script", "passed")
    assert "did not run from a prompt" in command("compile", rerun["id"], exit=2)


def test_a_batch_compiles_to_its_passed_cases_and_names_the_others(shop, command):  # noqa: F811
    tasks = shop.host.tasks
    batch = tasks.submit([shop.case(), Case("LIE", "Lying", "Go", apps={"shop": ["shop"]})])
    for task, turns in zip(tasks.list(oldest_first=True), (HAPPY, [PASS]), strict=True):
        shop.play(*turns)
        tasks.execute(task.id)

    printed = command("compile", batch.id)
    assert "id: PAY" in printed
    assert "(LIE) has no script: it is unverified" in printed


def test_a_script_with_a_judge_step_needs_a_model(host):
    host.packages.enable("cua-driver")
    with pytest.raises(InputError, match="a `judge` step needs a model"):
        host.tasks.enqueue(Case("A", "A", steps=[{"window": "App"}, {"judge": "It is tidy"}]))


TRICKY = ["007", "no", "1.10", "null", "a: b", "Order #1", " x ", "a\nb", "'", "{", "~", "1e3", "é"]


@settings(max_examples=150)
@given(st.sampled_from(TRICKY) | st.text().filter(lambda text: text.strip() and "$" not in text))
def test_any_text_survives_being_written_to_a_case_file(shared_host, tmp_path_factory, text):
    steps = [{"window": "W"}, {"type": text}, {"name": text, "expect": {"name": text}}]
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    written = shared_host.get(Scripts).case_file([Case("A", "A", text, steps=steps)])
    path.write_text(written, encoding="utf-8")

    [case] = shared_host.get(CaseFiles).read([path])
    assert (case.steps, case.prompt) == (steps, text)


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with Host(tmp_path_factory.mktemp("home"), only=["script", "case_files"]) as host:
        yield host
