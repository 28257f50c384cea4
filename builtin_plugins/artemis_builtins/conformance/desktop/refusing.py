"""Calls that must be refused, with no input reaching any window."""

from typing import Any

from artemis_builtins.conformance.desktop.stage import (
    COVER,
    SETTLE_SECONDS,
    START,
    Stage,
    find,
    picture_of,
)
from artemis_builtins.conformance.rehearsal import ending
from artemis_builtins.conformance.trial import PackageTrial
from artemis_builtins.conformance.waiting import eventually
from artemis_hookspecs import CheckFailed, NotRun

# Long enough for input that was sent after all to arrive.
QUIET_SECONDS = 0.2


def _refused(stage: Stage, what: str, tool: str, again: bool = False, **arguments: Any) -> None:
    call = stage.call(tool, **arguments)
    sent = stage.page.awaiting(lambda state: state["inputs"], QUIET_SECONDS)["inputs"]
    if call.outcome != "not_executed" or sent:
        result = f"ended {ending(call)}" + (" and sent input" if sent else "")
        raise CheckFailed(f"{tool} with {what} {result}; refuse it before sending anything")
    if again and call.error and not call.error.reobserve:
        raise CheckFailed(f"{tool} with {what} is mended by observing again; set `reobserve`")


def stale(trial: PackageTrial) -> str:
    """Points and tokens of an older observation are refused."""
    stage = trial.shared(Stage)
    old = stage.begin("Use an old observation")
    stage.do("observe")
    _refused(stage, "an old capture_id", "click_at", True, **stage.aim(old, START))
    token = stage.control(old, "button", "Count")["token"]
    _refused(stage, "an old token", "click", True, token=token)
    return "refused, and the page got no input"


def bounds(trial: PackageTrial) -> str:
    """Points outside the picture are refused."""
    stage = trial.shared(Stage)
    seen = stage.begin("Aim outside the window")
    aim, width = stage.aim(seen, START), seen.data["width"]
    _refused(stage, "an end outside the picture", "drag", **aim, to_x=width, to_y=aim["y"])
    _refused(stage, "a point outside the picture", "click_at", **aim | {"x": width})
    return "refused, and the page got no input"


def moved(trial: PackageTrial) -> str:
    """Points are refused once the window has moved."""
    stage = trial.shared(Stage)
    seen, place = stage.begin("Use a moved window"), stage.place()
    stage.page.order("move")
    if not eventually(lambda: stage.place() != place, SETTLE_SECONDS):
        raise NotRun("the window was not seen to move")
    _refused(stage, "a picture from before a move", "click_at", True, **stage.aim(seen, START))
    return "refused, and the page got no input"


def other_target(trial: PackageTrial) -> str:
    """A picture of one window is of no use for another."""
    stage = trial.shared(Stage)
    aim = stage.aim(stage.begin("Use another window's picture"), START)
    with stage.covered() as cover:
        seen = stage.do("observe", **cover)
        taken, target = picture_of(seen), f"window:{cover['window_id']}"
        if not (taken.view and taken.view.target == target and find(taken, COVER)):
            raise CheckFailed(f"the picture is not of {target}; capture and name the one asked for")
        aim["capture_id"] = seen.data["capture_id"]
        _refused(stage, "another window's capture_id", "click_at", True, **aim)
    return "each window had its own picture, and mixing them was refused"


def paused(trial: PackageTrial) -> str:
    """After a pause, earlier pictures are refused and the window can be observed again."""
    stage = trial.shared(Stage)
    aim = stage.aim(stage.begin("Use a picture from before a pause"), START)
    stage.session.pause_and_resume()
    # A server that numbers its pictures from 1 at each start would now take the old id.
    stage.do("observe")
    _refused(stage, "a picture from before a pause", "click_at", True, **aim)
    return "refused, and the page got no input"


def closed(trial: PackageTrial) -> str:
    """Input for a window that has closed goes to no other."""
    stage = trial.shared(Stage)
    stage.begin("Use a closed window")
    with stage.covered() as cover:
        pass
    _refused(stage, "a closed window", "press_key", **cover, key="End")
    return "refused, and the page got no input"
