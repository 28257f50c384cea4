"""What the adapter needs of an operating system besides the driver, one file for each."""

import sys

from artemis_builtins.cua.driver import Driver
from artemis_builtins.cua.systems.portable import System


def open_system(driver: Driver) -> System:
    if sys.platform == "win32":
        from artemis_builtins.cua.systems.win32 import Win32

        return Win32(driver)
    elif sys.platform == "darwin":  # noqa: RET505
        from artemis_builtins.cua.systems.darwin import Darwin

        return Darwin(driver)
    else:
        from artemis_builtins.cua.systems.linux import Linux

        return Linux(driver)
