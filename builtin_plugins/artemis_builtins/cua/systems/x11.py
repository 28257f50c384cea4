"""What the X server knows and the driver does not tell."""

import itertools
import os
import time
from contextlib import suppress

from Xlib import X, Xatom, display, error
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage

from artemis_builtins.cua.geometry import Box
from artemis_builtins.cua.waiting import attempts
from artemis_hookspecs.toolkit import Refused

BUSY_SECONDS = 10
UNANSWERABLE_SECONDS = 0.2


class Display:
    def __init__(self) -> None:
        try:
            self.connection = display.Display()
        except (error.DisplayError, error.ConnectionClosedError, OSError) as cause:
            raise Refused(
                "desktop_unavailable",
                f"cannot open the X display '{os.environ.get('DISPLAY', '')}' ({cause}); "
                "run `artemis doctor`",
            ) from cause
        # Requests about a window that has just closed fail, and that is no fault.
        self.connection.set_error_handler(lambda *_: None)
        self._root = self.connection.screen().root
        self._pings = itertools.count(os.getpid() << 8)

    def active_window(self) -> int | None:
        atom = self.connection.get_atom("_NET_ACTIVE_WINDOW")
        active = self._root.get_full_property(atom, X.AnyPropertyType)
        return int(active.value[0]) if active and active.value else None

    def screen(self) -> Box:
        size = self._root.get_geometry()
        return Box(0, 0, size.width, size.height)

    def overlays(self, window_id: int, pid: int) -> list[Box]:
        """Where other applications have put unmanaged windows in front of this one."""
        connection, boxes = self.connection, list[Box]()
        frame = connection.create_resource_object("window", window_id)
        try:
            while (parent := frame.query_tree().parent) != self._root:
                frame = parent
        except error.XError:
            return boxes  # The window has closed.
        front_first = reversed(self._root.query_tree().children)
        # Ids that differ only within the mask were made by one client.
        client = ~connection.display.info.resource_id_mask
        for other in itertools.takewhile(lambda other: other != frame, front_first):
            with suppress(error.XError):
                state = other.get_attributes()
                drawn = state.map_state == X.IsViewable and state.win_class == X.InputOutput
                if not (drawn and state.override_redirect):
                    continue
                # The window manager's own frames are listed, by the windows that they hold.
                if other.id & client in (window_id & client, frame.id & client):
                    continue
                owner = other.get_full_property(connection.get_atom("_NET_WM_PID"), Xatom.CARDINAL)
                if not (owner and pid in owner.value):
                    place = other.get_geometry()
                    rim = 2 * place.border_width
                    boxes.append(Box(place.x, place.y, place.width + rim, place.height + rim))
        return boxes

    def held(self, mask: int) -> bool:
        return bool(self._root.query_pointer().mask & mask)

    def release_mouse(self) -> None:
        if self.held(X.Button1Mask):
            xtest.fake_input(self.connection, X.ButtonRelease, 1)
            self.connection.sync()

    def ping(self, window_id: int) -> None:
        """Return when the window's application has handled every event sent before now."""
        window = self.connection.create_resource_object("window", window_id)
        ping, stamp = self.connection.get_atom("_NET_WM_PING"), next(self._pings)
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
        try:
            if ping not in window.get_wm_protocols():
                time.sleep(UNANSWERABLE_SECONDS)
                return
            protocols = self.connection.get_atom("WM_PROTOCOLS")
            data = (32, [ping, stamp, window_id, 0, 0])
            window.send_event(ClientMessage(window=window, client_type=protocols, data=data))
            for _ in attempts(BUSY_SECONDS, 0.004):
                if window.get_attributes().map_state != X.IsViewable:
                    return
                while self.connection.pending_events():
                    event = self.connection.next_event()
                    if event.type == X.ClientMessage and list(event.data[1][:2]) == [ping, stamp]:
                        return
        except error.XError:
            return  # The window has closed.
        finally:
            self._root.change_attributes(event_mask=X.NoEventMask)
            self.connection.flush()
