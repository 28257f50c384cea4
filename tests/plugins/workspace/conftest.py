from tests.support.browser import address, api, browser, page
from tests.support.console import extensions, host, stage

__all__ = ["address", "api", "browser", "extensions", "host", "page", "stage"]
