"""Input, judged by what the page received and never by the package's own receipt."""

from artemis_builtins.conformance.desktop.stage import END, FULL_SIZE, LIST, START, Stage
from artemis_builtins.conformance.trial import PackageTrial
from artemis_hookspecs import Call, CheckFailed, NotRun

TEXT = "你好，世界 Ab-007"
NEAR = 4
"""How many of the page's pixels a point may be off."""


def click(trial: PackageTrial) -> str:
    """A control is clicked once."""
    stage = trial.shared(Stage)
    stage.do("click", token=stage.control(stage.begin("Click"), "button", "Count")["token"])
    if (clicks := stage.page.awaiting(lambda state: state["clicks"])["clicks"]) != 1:
        raise CheckFailed(f"the button was clicked {clicks} times; send one click, to the control")
    return "the page counted one click"


def typing(trial: PackageTrial) -> str:
    """Chinese text arrives whole."""
    stage = trial.shared(Stage)
    stage.page.order("focus")
    stage.begin("Type")
    stage.do("type_text", text=TEXT)
    return _require_value(stage, "type_text")


def set_value(trial: PackageTrial) -> str:
    """A field's text is replaced."""
    stage = trial.shared(Stage)
    seen = stage.begin("Set a value")
    for value in ("earlier", TEXT):
        token = stage.control(seen, "textbox", "Name")["token"]
        seen = stage.do("set_value", token=token, value=value)
    return _require_value(stage, "set_value")


def _require_value(stage: Stage, tool: str) -> str:
    if (value := stage.page.awaiting(lambda state: state["value"] == TEXT)["value"]) != TEXT:
        raise CheckFailed(
            f"{tool} completed, but the field holds '{value}', not '{TEXT}'; deliver every "
            "character, or read the field back and report partial"
        )
    return f"the field holds {TEXT}"


def keys(trial: PackageTrial) -> str:
    """A key arrives once, with its modifier."""
    stage = trial.shared(Stage)
    stage.begin("Press a key")
    stage.do("press_key", key="Home", modifiers=["shift"])
    got = stage.page.awaiting(lambda state: any("Home" in key for key in state["keys"]))["keys"]
    if [key for key in got if not key.endswith("Shift")] != ["Shift+Home"]:
        raise CheckFailed(f"the page got {got} for Shift+Home; press it once, with its modifiers")
    return "the page got Shift+Home"


def coordinates(trial: PackageTrial) -> str:
    """A point of the picture is the same point of the window."""
    stage = trial.shared(Stage)
    return _click_mark(stage, stage.begin("Click a point"))


def dpi(trial: PackageTrial) -> str:
    """Points are right on a scaled display."""
    stage = trial.shared(Stage)
    if (ratio := stage.page.order()["ratio"]) == 1:
        raise NotRun("this display is not scaled; check on one that is")
    seen = stage.begin("Click a point of a scaled display")
    return f"at {ratio:.0%}, {_click_mark(stage, seen)}"


def scaling(trial: PackageTrial) -> str:
    """Points are right on a picture that was made smaller."""
    stage = trial.shared(Stage)
    half = stage.begin("Click a point of a small picture").data["width"] // 2
    if "max_size" not in stage.tools["observe"].parameters.get("properties", {}):
        raise NotRun("observe has no parameter max_size")
    try:
        seen = stage.do("observe", max_size=half)
        if seen.data["width"] > half:
            raise CheckFailed(f"the picture is wider than {half}; keep it within max_size")
        return _click_mark(stage, seen)
    finally:
        stage.call("observe", max_size=FULL_SIZE)


def _click_mark(stage: Stage, seen: Call) -> str:
    stage.do("click_at", **stage.aim(seen, START))
    offset = stage.page.awaiting(lambda state: state["press"] is not None)["press"]
    _require_near("the click", offset)
    return f"the click was {offset:.0f} px from the mark"


def _require_near(what: str, offset: float | None) -> None:
    if offset is None or offset > NEAR:
        missed = "the page" if offset is None else f"its mark by {offset:.0f} px"
        raise CheckFailed(f"{what} missed {missed}; scale and shift a picture's point exactly once")


def drag(trial: PackageTrial) -> str:
    """A drag starts and ends at its points."""
    stage = trial.shared(Stage)
    seen = stage.begin("Drag")
    end = stage.aim(seen, END)
    stage.do("drag", **stage.aim(seen, START), to_x=end["x"], to_y=end["y"])
    state = stage.page.awaiting(lambda state: state["release"] is not None)
    _require_near("the drag's start", state["press"])
    _require_near("the drag's end", state["release"])
    return "both ends were on their marks"


def scroll(trial: PackageTrial) -> str:
    """The wheel moves what is under the point."""
    stage = trial.shared(Stage)
    stage.do("scroll", **stage.aim(stage.begin("Scroll"), LIST), direction="down")
    if not stage.page.awaiting(lambda state: state["scrolled"])["scrolled"]:
        raise CheckFailed("the list did not move down; turn the wheel that way, over the point")
    return "the list moved down"


def activation(trial: PackageTrial) -> str:
    """Input goes to the window that is named, not to the one in front."""
    stage = trial.shared(Stage)
    stage.begin("Switch windows")
    with stage.covered() as cover:
        stage.do("activate")
        if not stage.page.awaiting(lambda state: state["focused"])["focused"]:
            raise CheckFailed("activate left the window behind; confirm that it has the keyboard")
        stage.do("activate", **cover)
        stage.do("press_key", key="End")
        if "End" not in stage.page.awaiting(lambda state: "End" in state["keys"])["keys"]:
            raise CheckFailed("a key went to the window in front; activate the named one first")
    return "the window came to the front, and got its key"
