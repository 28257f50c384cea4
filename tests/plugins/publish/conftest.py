from tests.support.in_process import command
from tests.support.market import site

__all__ = ["command", "site"]
