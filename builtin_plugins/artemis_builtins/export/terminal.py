"""An export's progress on standard error."""

import sys
import time

from artemis_hookspecs import Invocation, Packing

_BAR = 24
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 5


class TerminalProgress:
    """One line that is redrawn on a terminal; elsewhere a new line now and then."""

    def __init__(self, invocation: Invocation) -> None:
        self._invocation, self._redraws = invocation, sys.stderr.isatty()
        self._due = time.monotonic() + (0 if self._redraws else _LOG_SECONDS)
        self._width = 0

    def __call__(self, packing: Packing) -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + (_REDRAW_SECONDS if self._redraws else _LOG_SECONDS)
        line = _describe(packing)
        if self._redraws:
            self._draw(line)
        else:
            self._invocation.note(line)

    def close(self) -> None:
        if self._width:
            self._draw("")

    def _draw(self, line: str) -> None:
        sys.stderr.write(f"\r{line:{self._width}}\r")
        sys.stderr.flush()
        self._width = len(line)


def _describe(packing: Packing) -> str:
    if not packing.total:
        return "Waiting for another export of the same task or batch"
    written = f"{packing.size / 1e6:,.1f} MB written"
    if packing.total == 1:
        return f"Packing: {written}"
    bar = "#" * (_BAR * packing.done // packing.total)
    return f"Packing [{bar:.<{_BAR}}] {packing.done:,} of {packing.total:,} tasks, {written}"
