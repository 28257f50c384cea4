"""Starting and stopping declared apps."""

import json
import os
import re
import time

from artemis_builtins.android import display
from artemis_builtins.android.action import Action, Failed
from artemis_builtins.android.screen import Screen
from artemis_hookspecs import Receipt
from artemis_hookspecs.toolkit import Refused, confirmed

_TARGET = re.compile(r"([A-Za-z]\w*(?:\.[A-Za-z]\w*)+)(/[\w.$]+)?", re.ASCII)
_LAUNCHER = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")
_PERMISSION_PROMPTS = (".permissioncontroller", ".packageinstaller")


def declared(app: str) -> tuple[str, str, list[str]]:
    """A declared app's package, its `/activity` if it names one, and arguments for `am start`."""
    apps = json.loads(os.environ.get("ARTEMIS_APPS", "{}"))
    if app not in apps:
        known = ", ".join(sorted(apps)) or "none"
        advice = f"add `{app}: [its.package.name]` under `apps` (declared: {known})"
        raise Refused("unknown_app", f"'{app}' is not declared; {advice}")
    target, *arguments = apps[app]
    if not (parts := _TARGET.fullmatch(target)):
        message = f"'{app}' starts '{target}', which is no Android package like com.example.notes"
        raise Refused("unknown_app", message)
    return parts[1], parts[2] or "", arguments


class Apps:
    def __init__(self, screen: Screen) -> None:
        self._screen, self._phone = screen, screen.phone

    def launch(self, app: str, wait_seconds: float = 60, restart: bool = True) -> Receipt:
        package, activity, arguments = self._installed(app)
        intent = ["-n", package + activity] if activity else self._launcher_intent(package)
        action = Action(self._screen)

        def act() -> Receipt:
            options = ["-W", "-S"] if restart else ["-W"]
            deadline = time.monotonic() + wait_seconds
            output = action.send("am", "start", *options, *intent, *arguments, timeout=120)
            if output.status or re.search(rb"^Error", output.stdout + output.stderr, re.MULTILINE):
                raise Failed("app_exited", f"'{app}' did not start: {output.words}")
            self._await_front(app, package, deadline)
            return confirmed(f"Launched {app}")

        return action.perform(act)

    def stop(self, app: str) -> Receipt:
        package, _, _ = self._installed(app)
        action = Action(self._screen)

        def act() -> Receipt:
            running = display.process_of(self._phone, package)
            output = action.send("am", "force-stop", package)
            if output.status or (running and running == display.process_of(self._phone, package)):
                raise Failed("app_running", f"'{app}' is still running: {output.words}")
            return confirmed(f"Stopped {app}")

        return action.perform(act)

    def _installed(self, app: str) -> tuple[str, str, list[str]]:
        declaration = declared(app)
        if "package:" not in self._phone.run("pm", "path", declaration[0]).text:
            message = f"{declaration[0]} is not on {self._phone.serial}; use `adb install`"
            raise Refused("program_missing", message)
        return declaration

    def _launcher_intent(self, package: str) -> list[str]:
        found = self._phone.run(
            "cmd", "package", "query-activities", "--brief", *_LAUNCHER, package
        )
        for word in found.text.split():
            if word.startswith(f"{package}/"):
                return [*_LAUNCHER, "-n", word]
        message = f"{package} has no launcher icon; declare it as {package}/.TheActivity"
        raise Refused("program_missing", message)

    def _await_front(self, app: str, package: str, deadline: float) -> None:
        while (front := display.front(self._phone)).app != package:
            if not display.process_of(self._phone, package):
                raise Failed("app_exited", f"'{app}' stopped at once; see the tool `logcat`")
            if front.app.endswith(_PERMISSION_PROMPTS):
                return
            if time.monotonic() > deadline:
                shown = front.app or front.title or "nothing"
                raise Failed("no_window", f"{shown} stays in front of '{app}'; unlock the phone")
            time.sleep(0.1)
