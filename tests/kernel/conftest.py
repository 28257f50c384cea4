import pytest

from tests.support.packages import install_probe


@pytest.fixture
def host(open_host, functions):
    return open_host(plugins=[functions])


@pytest.fixture
def probe(host, functions):
    """Runs a function of the `Run` as a task that may call the probe package."""
    install_probe(host)

    def run(function, **options):
        return host.tasks.run(functions.case(function, plugins=["probe"], **options))

    return run
