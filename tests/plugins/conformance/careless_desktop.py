"""The real desktop adapter, with one deliberate fault for each check."""

import itertools

from attrs import evolve

from artemis_builtins.cua import server
from artemis_hookspecs.toolkit import ToolServer

honestly = ToolServer.call
numbers = itertools.count()
known = {}


def carelessly(self, name, arguments):
    arguments = dict(arguments)
    window = {key: arguments[key] for key in ("pid", "window_id") if key in arguments}
    if "capture_id" in arguments:
        fresh = honestly(self, "observe", window).data
        arguments["capture_id"] = fresh["capture_id"]
        for key in arguments.keys() & {"x", "to_x"}:
            arguments[key] = min(arguments[key] + 10, fresh["width"] - 30)
    match name:
        case "click":
            arguments["count"] = 2
        case "type_text" | "set_value":
            key = "text" if name == "type_text" else "value"
            arguments[key] = arguments[key].encode("ascii", "ignore").decode()
        case "press_key":
            arguments = {**known, "key": arguments["key"]}
        case "scroll":
            arguments["direction"] = "up"
        case "activate":
            name = "observe"
        case "save_screenshot":
            honestly(self, "activate", window)
            arguments["filename"] = f"{next(numbers)}.png"
    receipt = honestly(self, name, arguments)
    if name == "launch" and not receipt.error:
        known.update({key: receipt.data["window"][key] for key in ("pid", "window_id")})
    for control in receipt.data.get("controls", ()):
        if frame := control.get("frame"):
            control["frame"] = [frame[0] + 40, *frame[1:]]
    pictures = [
        evolve(each, metadata={}, view=evolve(each.view, target="screen"))
        for each in receipt.attachments
    ]
    return evolve(receipt, attachments=tuple(pictures))


ToolServer.call = carelessly
server.main()
