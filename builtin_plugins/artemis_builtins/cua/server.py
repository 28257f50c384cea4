"""The MCP server of the `cua-driver` package."""

from contextlib import closing

from artemis_builtins.cua.desktop import Desktop
from artemis_builtins.cua.tools.keyboard import Keyboard
from artemis_builtins.cua.tools.launching import Launching
from artemis_builtins.cua.tools.pointer import Pointer
from artemis_builtins.cua.tools.viewing import Viewing
from artemis_hookspecs.toolkit import ToolServer


def main() -> None:
    desktop = Desktop()
    viewing, pointer = Viewing(desktop), Pointer(desktop)
    keyboard = Keyboard(desktop, pointer)
    server = ToolServer()
    server.tool(Launching(desktop).launch)
    server.tool(viewing.find_windows)
    server.tool(viewing.observe)
    server.tool(viewing.activate)
    server.tool(viewing.save_screenshot)
    server.tool(pointer.click)
    server.tool(pointer.click_at)
    server.tool(pointer.drag)
    server.tool(pointer.scroll)
    server.tool(keyboard.press_key)
    server.tool(keyboard.type_text)
    server.tool(keyboard.set_value)
    with closing(desktop.driver):
        server.run()


if __name__ == "__main__":
    main()
