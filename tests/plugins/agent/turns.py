"""Turns that many tests share."""

from tests.support.scripted_tester import PASS, do, section, verdict

LAUNCH = do("launch", app="shop")
PAY = do("click", 'button "Pay"', intent="Pay for it")
EXPECT = do("expect", claim="The total is 42", text="Total: 42")
JUDGE = do("judge", claim="The total looks right")
HAPPY = (LAUNCH, PAY, EXPECT, PASS)


def honest(asked, **more):
    return verdict(asked, "Total: 42" in section(asked, "Screen"), **more)
