"""A check that is true must also be the right one, at the right time."""

from tests.plugins.agent.turns import EXPECT, HAPPY, LAUNCH, PAY, honest
from tests.support.packages import install_probe
from tests.support.scripted_model import use
from tests.support.scripted_screen import control
from tests.support.scripted_tester import PASS, audit, do, section

LAX = do("expect", claim="Total: 42", text="Total")
NO_ERROR = do("expect", claim="Nothing went wrong", text="Error", absent=True)


def wants(*words):
    """An auditor for whom each of these must be in what was done."""

    def auditor(asked):
        missing = [each for each in words if each not in section(asked, "What was done")]
        return audit(not missing, f"lacking {missing}")

    return auditor


def audits(shop):
    return [asked for asked in shop.model.asked if "audit" in asked.tools]


def test_a_true_but_irrelevant_check_is_no_pass_and_leaves_no_script(shop):
    shop.total = "Total: 41"
    settings = {"agent.judge_model": "stricter"}
    task = shop.run(LAUNCH, PAY, LAX, PASS, auditor=wants("Total: 42"), settings=settings)

    assert task.verdict == "unverified"
    assert task.reason == "the steps and checks do not prove the case: lacking ['Total: 42']"
    [asked] = audits(shop)
    assert (asked.body["model"], list(asked.tools), asked.pictures) == ("stricter", ["audit"], [])
    assert shop.run(*HAPPY).verdict == "failed"


def test_the_model_is_told_the_gap_once_and_may_close_it(shop):
    task = shop.run(LAUNCH, PAY, LAX, PASS, EXPECT, PASS, auditor=wants("Total: 42"))

    assert (task.verdict, len(audits(shop))) == ("passed", 2)
    assert "lacking" in section(shop.model.asked[5], "Your last reply")


def test_a_check_made_before_the_last_action_is_no_pass(shop):
    task = shop.run(LAUNCH, NO_ERROR, PAY, PASS)

    assert (task.verdict, audits(shop)) == ("unverified", [])
    assert "the effect of the last action" in task.reason


def test_the_auditor_learns_what_was_already_true_and_when_the_window_closed(shop):
    shop.extras = [control("button", "Quit", on=lambda: shop.screen.windows.clear())]
    task = shop.run(LAUNCH, PAY, EXPECT, NO_ERROR, do("click", "Quit"), PASS)

    assert task.verdict == "passed"
    lines = section(audits(shop)[0], "What was done").splitlines()
    assert [line.partition(" => ")[2] for line in lines[2:]] == [
        *("ok", "ok; it held before the last action too", "ok; no window was left")
    ]


def test_an_auditor_that_only_talks_passes_nothing(shop):
    task = shop.run(*HAPPY, auditor=lambda _asked: "sufficient")

    assert (task.verdict, "no usable audit" in task.reason) == ("unverified", True)


def test_a_plan_that_forgets_an_expectation_is_no_pass(shop):
    plan = use("plan", steps=["Pay"], expectations=["The total is 42"])
    turns = (plan, LAUNCH, PAY, do("judge", expectation=1), PASS)

    assert shop.run(*turns, judge=honest, auditor=wants("receipt"), mode="pro").verdict == (
        "unverified"
    )


def test_a_repair_that_skips_the_action_under_test_is_no_pass_and_is_not_kept(shop):
    shop.run(LAUNCH, PAY, NO_ERROR, PASS)
    shop.button = "Something else"
    task = shop.run(do("resume", step=3), auditor=wants('"Pay for it"} => ok'))

    assert (task.verdict, task.reason[:14]) == ("unverified", "after a repair")
    assert "saw none" in audits(shop)[0].latest
    shop.button = "Pay"
    assert (shop.run().verdict, shop.model.asked, shop.clicked) == ("passed", [], ["Pay"])


def test_a_repair_cannot_move_a_check_to_another_source(shop, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "state.txt").write_text("paid")
    shop.host.packages.enable("files")
    install_probe(shop.host)
    options = {"plugins": ["files", "probe"], "settings": {"packages.files.root": str(root)}}
    read, check = use("files_read", path="state.txt"), use("expect_result", claim="P", text="paid")
    assert shop.run(LAUNCH, PAY, read, check, PASS, **options).verdict == "passed"
    shop.button = "Buy"

    task = shop.run(use("probe_echo", text="paid"), use("resume", step=4), **options)
    assert (task.verdict, task.checks) == ("unverified", ())
    assert "that check is about files" in shop.model.asked[2].latest
