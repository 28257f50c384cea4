from base64 import b64encode

import pytest

from artemis_hookspecs import CaseFiles, InputError
from tests.support.browser import address, api, browser, page  # noqa: F401


@pytest.fixture
def save(tmp_path):
    def write(content, name=None):
        path = tmp_path / (name or ("cases.xlsx" if content[:2] == b"PK" else "cases.csv"))
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def read(host, save):
    return lambda content, name=None: host.get(CaseFiles).read([save(content, name)])


@pytest.fixture
def refusal(read, tmp_path):
    """The lines of the error that reading gives, without the folder's name."""

    def lines(content, name=None):
        with pytest.raises(InputError) as refused:
            read(content, name)
        return [str(each).removeprefix(f"{tmp_path}/") for each in refused.value.problems]

    return lines


@pytest.fixture
def post(api):  # noqa: F811
    def send(path, content, name="old.csv", status=200, **body):
        upload = {"filename": name, "content": b64encode(content).decode()}
        query = "" if "?" in path else "?language=en"
        response = api.post(f"/api/sheets/{path}{query}", json={**upload, **body})
        assert response.status_code == status, response.text
        return response.content if path == "converted" and status == 200 else response.json()

    return send


@pytest.fixture
def reviewing(host):
    host.packages.enable("task-review")
