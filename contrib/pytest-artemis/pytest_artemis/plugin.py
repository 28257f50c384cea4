"""What every pytest session loads. The host is imported only with `--artemis`."""

import pytest

from pytest_artemis.fixture import ATTEMPT, Artemis


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("artemis", "ARTEMIS Host")
    group.addoption(
        "--artemis",
        action="store_true",
        help="store this session as a batch in the data folder (ARTEMIS_HOME), and run case files",
    )
    group.addoption("--artemis-title", metavar="TEXT", help="the batch's title")
    group.addoption(
        "--artemis-record", action="store_true", help="record video of desktops and phones"
    )
    parser.addini("artemis_files", "names of the case files to collect with --artemis", "args")


def pytest_configure(config: pytest.Config) -> None:
    if config.option.artemis:
        from pytest_artemis.session import start

        start(config)


@pytest.fixture
def artemis(request: pytest.FixtureRequest) -> Artemis:
    """Steps, attachments, desktops and phones for this test. `--artemis` keeps the evidence."""
    return Artemis(request.node.stash.get(ATTEMPT, None))
