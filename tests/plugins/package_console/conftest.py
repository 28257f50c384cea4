import pytest

from tests.support.browser import address, api, browser, page
from tests.support.in_process import command
from tests.support.market import site

__all__ = ["address", "api", "browser", "command", "page", "site"]


@pytest.fixture
def host(open_host):
    bundling = ("task_review", "terminal")
    return open_host(
        only=["web", "messages", "access", "package_console", "market", "publish", *bundling]
    )
