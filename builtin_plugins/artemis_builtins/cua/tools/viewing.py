"""Finding, observing, saving and activating windows."""

import os
from pathlib import Path

from attrs import evolve

from artemis_builtins.cua.action import conclude
from artemis_builtins.cua.desktop import Desktop
from artemis_hookspecs import Attachment, Receipt
from artemis_hookspecs.toolkit import claim_screenshot, confirmed


def reading(summary: str, data: dict[str, object], *attachments: Attachment) -> Receipt:
    return Receipt("completed", False, "none", summary, data, attachments=attachments)


class Viewing:
    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop

    def find_windows(self, app: str = "", title: str = "", pid: int | None = None) -> Receipt:
        active = self._desktop.system.active_window()
        found = [
            {**window.identity, "bounds": list(window.bounds), "focused": window.id == active}
            for window in self._desktop.windows()
            if window.pid
            and pid in (None, window.pid)
            and app.casefold() in window.app.casefold()
            and title.casefold() in window.title.casefold()
        ]
        return reading(f"Windows found: {len(found)}", {"windows": found})

    def observe(self, pid: int, window_id: int, max_size: int | None = None) -> Receipt:
        desktop = self._desktop
        window = desktop.window(pid, window_id)
        if max_size:
            desktop.max_sizes[window_id] = int(max_size)
        observation = desktop.observe(desktop.picture(window))
        data = observation.data()
        if successor := desktop.successor(observation.picture):
            data["dialog"] = successor.address
        picture = observation.picture.attach(observation.id, "after")
        return reading(f"Observed '{window.title}'", data, picture)

    def activate(self, pid: int, window_id: int) -> Receipt:
        desktop = self._desktop
        window = desktop.window(pid, window_id)
        before = desktop.picture(window) if window.on_screen else None
        desktop.bring_forward((before and before.modal) or window)
        desktop.known_windows = None
        attachment = before.attach(desktop.new_id(), "before") if before else None
        return conclude(desktop, window, confirmed(f"Activated '{window.title}'"), attachment)

    def save_screenshot(self, pid: int, window_id: int, filename: str) -> Receipt:
        picture = self._desktop.picture(self._desktop.window(pid, window_id))
        name = claim_screenshot(filename)
        saved = picture.attach(self._desktop.new_id(), "output", name)
        if Path(os.environ["ARTEMIS_TRACE"], saved.path).read_bytes() != picture.png:
            raise OSError(f"'{name}' was not written whole")
        size = {"width": picture.width, "height": picture.height}
        data: dict[str, object] = {"filename": name, "sha256": saved.sha256, **size}
        return evolve(reading(f"Saved {name}", data, saved), verified=True)
