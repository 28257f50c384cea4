"""Starting declared applications."""

import json
import os
from contextlib import suppress

from attrs import evolve

from artemis_builtins.cua.action import conclude
from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.pictures import BLANK
from artemis_builtins.cua.programs import Program
from artemis_builtins.cua.waiting import attempts
from artemis_builtins.cua.windows import Window
from artemis_hookspecs import CallError, Receipt
from artemis_hookspecs.toolkit import Refused, confirmed

HANDOVER_SECONDS = 5
"""How long a running instance is given to open the window for a launcher that has exited."""
CONTROLS_SECONDS = 5
PAGE_SECONDS = 30


class Launching:
    def __init__(self, desktop: Desktop) -> None:
        self._desktop = desktop

    def launch(self, app: str, wait_seconds: float = 60) -> Receipt:
        apps = json.loads(os.environ.get("ARTEMIS_APPS", "{}"))
        if app not in apps:
            declared = ", ".join(sorted(apps)) or "none"
            message = f"'{app}' is not declared; add it under `apps` (declared: {declared})"
            raise Refused("unknown_app", message)
        desktop = self._desktop
        earlier = {window.id for window in desktop.windows()}
        program = Program(apps[app])
        desktop.latest, desktop.known_windows = None, None
        alive_at = 0.0
        for elapsed in attempts(wait_seconds, 0.04):
            # A splash screen closes under our hands; the search then goes on.
            with suppress(Refused):
                for window in desktop.windows():
                    if window.id not in earlier and window.on_screen and opened(program, window):
                        self._await_content(program, window)
                        with suppress(Refused):
                            desktop.bring_forward(desktop.picture(window).modal or window)
                        receipt = conclude(desktop, window, confirmed(f"Launched {app}"))
                        if "window" in receipt.data:
                            shown = evolve(receipt.attachments[-1], role="after")
                            return evolve(receipt, attachments=(shown,))
            if program.running():
                alive_at = elapsed
            elif program.status or elapsed - alive_at > HANDOVER_SECONDS:
                break
        if program.running():
            code, cause = "no_window", f"showed no window within {wait_seconds:g} seconds"
        else:
            code, cause = "app_exited", f"exited with status {program.status} and left no window"
        output = program.last_words()
        message = f"'{app}' {cause}" + (f". It printed:\n{output}" if output else "")
        return Receipt("failed", error=CallError(code, message))

    def _await_content(self, program: Program, window: Window) -> None:
        """A window appears before it is drawn, and a browser's page later still."""
        for _ in attempts(PAGE_SECONDS if program.is_browser else CONTROLS_SECONDS, 0.05):
            self._desktop.system.catch_up(window)
            picture = self._desktop.picture(window)
            tree = self._desktop.system.read_tree(picture)
            if picture.modal or not (tree.degraded or tree.loading or picture.flaw == BLANK):
                return


def opened(program: Program, window: Window) -> bool:
    if not window.pid:
        return False
    return program.owns(window.pid) or (program.status == 0 and program.is_instance(window.pid))
