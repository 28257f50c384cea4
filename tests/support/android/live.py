"""The test device as a task's tools see it."""

from tests.support.android.screens import NOTES, SETTINGS

APPS = {
    "notes": [NOTES],
    "settings": [f"{SETTINGS}/.Main"],
    "absent": ["com.example.absent"],
    "misnamed": [f"{NOTES}/.Gone"],
    "editor": ["mousepad"],
}


class LiveScreen:
    """Calls tools with the window, tokens and capture of the latest observation."""

    def __init__(self, task, call):
        assert call.outcome == "completed", call.error
        self.task, self.data = task, call.data

    def call(self, tool, **arguments):
        window = {key: self.data["window"][key] for key in ("pid", "window_id")}
        call = getattr(self.task, tool)(**window | arguments)
        if "controls" in call.data:
            self.data = call.data
        return call

    def control(self, id):
        return next(control for control in self.data["controls"] if control.get("id") == id)

    def on(self, id, tool, **arguments):
        return self.call(tool, token=self.control(id)["token"], **arguments)

    def centre(self, id):
        x, y, width, height = self.control(id)["frame"]
        return {"capture_id": self.data["capture_id"], "x": x + width // 2, "y": y + height // 2}
