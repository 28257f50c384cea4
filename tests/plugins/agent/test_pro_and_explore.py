from artemis_hookspecs import Prompts
from tests.plugins.agent.turns import LAUNCH, PAY, honest
from tests.support.scripted_model import use
from tests.support.scripted_tester import PASS, do, verdict

PLAN = use("plan", steps=["Open the shop", "Pay"], expectations=["The total is 42"])
EXACT = do("expect", expectation=1, text="Total: 42")
LAX = do("expect", expectation=1, text="Total")
FINDING = do("finding", title="Wrong total", expected="Total: 42", actual="41", severity="defect")
DONE = use("finish", reason="paid once")


def test_pro_has_a_separate_judge_examine_the_evidence_alone(shop):
    judge = lambda asked: honest(asked, exact_check_suffices=True)  # noqa: E731
    settings = {"agent.judge_model": "stricter"}
    task = shop.run(PLAN, LAUNCH, PAY, EXACT, PASS, judge=judge, mode="pro", settings=settings)

    assert (task.verdict, len(task.checks)) == ("passed", 2)
    [judged] = [asked for asked in shop.model.asked if "verdict" in asked.tools]
    assert (judged.body["model"], list(judged.tools)) == ("stricter", ["verdict"])
    assert "Pay for it" not in judged.text
    assert judged.pictures == [task.steps[2].after.path.read_bytes()]
    assert (shop.run(mode="pro").verdict, shop.model.asked) == ("passed", [])


def test_the_judge_catches_a_check_that_is_too_lax(shop):
    shop.total = "Total: 41"
    task = shop.run(PLAN, LAUNCH, PAY, LAX, PASS, judge=honest, mode="pro")

    assert task.verdict == "failed"
    assert [check.outcome for check in task.checks] == ["passed", "failed"]


def test_what_an_exact_check_does_not_cover_is_judged_again_on_a_rerun(shop):
    assert shop.run(PLAN, LAUNCH, PAY, LAX, PASS, judge=honest, mode="pro").verdict == "passed"
    shop.total = "Total: 41"

    assert shop.run(judge=honest, mode="pro").verdict == "failed"
    assert [list(asked.tools) for asked in shop.model.asked] == [["verdict"]]


def test_an_expectation_of_the_plan_that_was_left_out_is_unverified(shop):
    plan = use("plan", steps=["Pay"], expectations=["The total is 42", "A receipt is shown"])
    task = shop.run(plan, LAUNCH, PAY, EXACT, PASS, judge=honest, mode="pro")

    assert task.verdict == "unverified"
    assert "A receipt is shown" in task.reason
    assert (task.checks[-1].description, task.checks[-1].outcome) == (
        *("A receipt is shown", "unverified"),
    )


def test_a_judge_that_cannot_tell_or_only_talks_leaves_it_unverified(shop):
    for judge in (lambda asked: verdict(asked, None), lambda _asked: "passed"):
        task = shop.run(PLAN, LAUNCH, PAY, EXACT, PASS, judge=judge, mode="pro")
        assert task.verdict == "unverified"


def test_without_a_usable_plan_nothing_is_done(shop):
    task = shop.run(use("plan", steps=["Pay"], expectations=[]), mode="pro")

    assert (task.verdict, task.steps) == ("unverified", ())
    assert "no usable plan" in task.reason


def test_exploring_never_passes(shop):
    task = shop.run(LAUNCH, PAY, PASS, do("expect", claim="x", text="42"), DONE, mode="explore")

    assert (task.verdict, task.reason) == ("unverified", "no findings; paid once")
    assert not {"expect", "judge"} & set(shop.model.asked[0].tools)


def test_a_finding_has_evidence_and_compiles_to_a_case_that_reproduces_it(shop):
    shop.total = "Total: 41"
    task = shop.run(FINDING, LAUNCH, PAY, FINDING, FINDING, DONE, mode="explore")

    assert (task.verdict, task.reason) == ("failed", "1 finding; paid once")
    assert task.steps[1].after.id in task.checks[0].evidence
    [case] = shop.host.get(Prompts).compile(task.id)
    shop.play(judge=honest)
    assert shop.host.tasks.run(case).verdict == "failed"
    shop.total = "Total: 42"
    shop.play(judge=honest)
    assert shop.host.tasks.run(case).verdict == "passed"


def test_findings_outlast_the_budget(shop):
    task = shop.run(LAUNCH, PAY, FINDING, mode="explore", settings={"agent.max_steps": 3})

    assert (task.verdict, len(task.checks)) == ("failed", 1)
    assert "agent.max_steps" in task.reason
