"""The window that a script works on: its latest observations, and input sent at most once."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from typing import Any

from artemis_builtins.script.endings import Ended, Misfit, error_code, incomplete
from artemis_builtins.script.observation import Observation
from artemis_builtins.script.replies import checked
from artemis_builtins.script.selectors import Unmet, quoted
from artemis_builtins.script.steps import describe
from artemis_hookspecs import Call, Run

Arguments = Mapping[str, Any]

_FIRST_PAUSE, _LONGEST_PAUSE, _OVERTIME_PAUSE = 0.05, 0.8, 0.2
# Refusals that describe the application, as opposed to the tool or the desktop.
_PRODUCT_REFUSALS = {"control_disabled", "control_unreachable", "blocked_by_dialog", "not_settable"}
_LATE_REFUSALS = 3


class Closed(Ended):
    def __init__(self) -> None:
        super().__init__("failed", "the application has no window left; it closed or crashed")


class Screen:
    def __init__(self, run: Run, package: str, *, takes_front: bool) -> None:
        self._run, self._package = run, package
        self._windows: list[Arguments] = []
        self._resumes = run.resumes
        self._reusable = False
        # A phone always shows something. On a desktop, the window in front may be anyone's.
        self._takes_front = takes_front
        self.input_at: datetime | None = None
        self.before_input: Observation | None = None
        self.since_input: deque[Observation] = deque(maxlen=30)

    def age(self) -> None:
        """Time has passed, or something else has acted: look again before the next input."""
        self._reusable = False

    def disturb(self) -> None:
        """Something has acted, which may show on the screen sooner or later."""
        if self.since_input:
            self.before_input = self.since_input[-1]
        self.since_input.clear()
        self._reusable = False

    def attempts(self, timeout: float) -> Iterator[bool]:
        """Paces a wait. Yields whether the time was up before this attempt began."""
        deadline, pause = time.monotonic() + timeout, _FIRST_PAUSE
        resumes = self._run.resumes
        while True:
            if resumes != self._run.resumes:
                deadline, resumes = time.monotonic() + timeout, self._run.resumes
            yield time.monotonic() >= deadline
            left = deadline - time.monotonic()
            self._run.wait(min(pause, max(left, _OVERTIME_PAUSE)))
            pause = min(pause * 2, _LONGEST_PAUSE)

    def launch(self, app: str) -> None:
        call = self._call("launch", {"app": app})
        self._windows.clear()
        self._take_action(call)

    def attach(self, wanted: Arguments, timeout: float) -> None:
        """Switch to the one window that matches, and bring it to the front."""
        for late in self.attempts(timeout):
            found = self._find_windows(wanted)
            found = [w for w in found if w["title"] == wanted.get("title")] or found
            if len(found) == 1:
                self._take_action(self._call("activate", _address(found[0])))
                return
            if late:
                titles = [quoted(window["title"]) for window in found or self._find_windows({})]
                raise Misfit(
                    "failed",
                    f"expected one window {describe(wanted)}, saw {len(found)}; "
                    f"{'they are' if found else 'open windows'}: {', '.join(titles[:8]) or 'none'}",
                )

    def observe(self) -> Observation:
        """A new observation of the window that the user now faces."""
        tried: list[Arguments] = []
        restored = False
        if self._takes_front:
            self._windows = [_address(window) for window in self._find_windows({})[:1]]
        while self._windows:
            window = self._windows[-1]
            call = self._call("observe", window)
            hidden = error_code(call) == "window_minimized" or (
                call.data.get("flaw") and not call.data.get("focused", True)
            )
            tried.append(window)
            if error_code(call) == "window_not_found":
                self._windows.pop()
                others = [] if self._windows else self._find_windows({"pid": window["pid"]})
                self._windows += [_address(w) for w in others[:1] if _address(w) not in tried]
            elif call.data.get("dialog") and _address(call.data["dialog"]) not in tried:
                self._face(call.data["dialog"])
            elif hidden and not restored:
                restored = True
                self._call("activate", window)
            else:
                return self._take(call)
        raise Closed

    def latest(self, *, fresh: bool = False) -> Observation:
        """The last observation if nothing has happened since, or else a new one."""
        return self.since_input[-1] if self._is_current() and not fresh else self.observe()

    def _is_current(self) -> bool:
        return self._reusable and self._resumes == self._run.resumes

    def act(self, tool: str, aim: Callable[[Observation], Arguments], timeout: float) -> None:
        """Send one input. `aim` gives its arguments, or raises `Unmet` to look again.

        Only a refusal, which sent nothing, is followed by another attempt.
        """
        late_refusals = 0
        for late in self.attempts(timeout):
            reused, seen = self._is_current(), self.latest()
            self._reusable = False
            try:
                arguments = aim(seen)
            except Unmet as unmet:
                if late and not reused:
                    raise Misfit("failed" if unmet.certain else "blocked", unmet.reason) from None
                continue
            call = self._call(tool, {**_address(seen.window), **arguments})
            if not _may_try_again(call) or (late_refusals := late_refusals + late) > _LATE_REFUSALS:
                self._take_action(call)
                return

    def save_picture(self, filename: str) -> None:
        seen = self.observe()
        _completed(self._call("save_screenshot", {**_address(seen.window), "filename": filename}))

    def _call(self, tool: str, arguments: Arguments) -> Call:
        return checked(self._run.call(self._package, tool, arguments), self._run.reveal)

    def _find_windows(self, wanted: Arguments) -> list[Arguments]:
        return list(_completed(self._call("find_windows", wanted)).data["windows"])

    def _face(self, window: Arguments) -> None:
        address = _address(window)
        self._windows = [*(each for each in self._windows if each != address), address]

    def _take_action(self, call: Call) -> None:
        _completed(call)
        self.disturb()
        self.input_at = call.started_at
        if call.data.get("closed"):
            self._windows = self._windows[:-1]
        elif "window" in call.data:
            self._take(call)

    def _take(self, call: Call) -> Observation:
        seen = Observation(_completed(call), self._run.reveal)
        if self._resumes != self._run.resumes:
            self._resumes = self._run.resumes
            self.since_input.clear()
        self._face(seen.window)
        self._takes_front = False
        self.since_input.append(seen)
        self._reusable = True
        return seen


def _address(window: Arguments) -> Arguments:
    return {"pid": window["pid"], "window_id": window["window_id"]}


def _may_try_again(call: Call) -> bool:
    return call.outcome == "not_executed" and bool(
        (call.error and call.error.reobserve)
        or error_code(call) in ("window_not_found", "window_minimized")
    )


def _completed(call: Call) -> Call:
    if call.outcome == "completed":
        return call
    ending = incomplete(call, failed="blocked")
    if error_code(call) not in _PRODUCT_REFUSALS:
        raise ending
    kind = Misfit if call.outcome == "not_executed" else Ended
    raise kind("failed", ending.reason, unclear=ending.unclear)
