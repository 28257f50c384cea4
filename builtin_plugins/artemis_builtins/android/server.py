"""The MCP server of the `android` package."""

import os
from collections.abc import Callable
from functools import wraps
from typing import Any

from artemis_builtins.android.adb import Interrupted, Phone, Server, Unreachable
from artemis_builtins.android.screen import Screen
from artemis_builtins.android.tools.apps import Apps
from artemis_builtins.android.tools.keyboard import Keyboard
from artemis_builtins.android.tools.touch import Touch
from artemis_builtins.android.tools.viewing import Viewing
from artemis_hookspecs import Receipt
from artemis_hookspecs.toolkit import Refused, ToolServer


def _refusing_without_phone(tool: Callable[..., Receipt], screen: Screen) -> Callable[..., Receipt]:
    """An action reports a loss after its input itself, so one that gets here sent none."""

    @wraps(tool)
    def guarded(**arguments: Any) -> Receipt:
        try:
            return tool(**arguments)
        except (Unreachable, Interrupted) as loss:
            screen.latest = None
            raise Refused(loss.code, str(loss)) from loss

    return guarded


def main() -> None:
    adb = Server(os.environ["ARTEMIS_ANDROID_SERVER"])
    screen = Screen(Phone(adb, os.environ["ARTEMIS_ANDROID_SERIAL"]))
    apps, viewing, touch, keyboard = Apps(screen), Viewing(screen), Touch(screen), Keyboard(screen)
    tools: list[Callable[..., Receipt]] = [
        *(apps.launch, apps.stop),
        *(viewing.devices, viewing.find_windows, viewing.observe, viewing.activate),
        *(viewing.save_screenshot, viewing.logcat),
        *(touch.click, touch.click_at, touch.drag, touch.scroll),
        *(keyboard.press_key, keyboard.type_text, keyboard.set_value),
    ]
    server = ToolServer()
    for tool in tools:
        server.tool(_refusing_without_phone(tool, screen))
    server.run()


if __name__ == "__main__":
    main()
