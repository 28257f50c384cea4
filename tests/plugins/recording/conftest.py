import pytest

from tests.support.video import Studio


@pytest.fixture
def studio(open_host, tmp_path):
    return Studio(open_host, tmp_path)
