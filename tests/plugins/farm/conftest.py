import pytest

from tests.support.farm import Lab
from tests.support.packages import install_probe
from tests.support.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture
def lab(tmp_path, postgres):
    with Lab(tmp_path, postgres.empty_database()) as lab:
        install_probe(lab.host)
        yield lab
