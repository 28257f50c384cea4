from tests.support.browser import address, api, browser, page
from tests.support.contrib import contrib
from tests.support.in_process import command

__all__ = ["address", "api", "browser", "command", "contrib", "page"]
