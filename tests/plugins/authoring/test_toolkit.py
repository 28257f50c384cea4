import pytest

from artemis_hookspecs import Case, Receipt
from artemis_hookspecs.toolkit import ToolServer
from tests.support.packages import install, manifest, write_package


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ({"saved": True}, "save must return a Receipt, not dict"),
        (Receipt("completed", data={"names": {"a"}}), "set has no JSON form"),
    ],
)
def test_a_result_that_cannot_be_sent_is_explained(tmp_path, result, cause):
    server = ToolServer(write_package(tmp_path, manifest(tools={"save": {}})))

    @server.tool
    def save():
        return result

    receipt = server.call("save", {})
    assert receipt.outcome == "unknown"
    assert cause in receipt.error.message


def test_forgetting_to_run_the_server_is_explained(host):
    script = "from artemis_hookspecs.toolkit import ToolServer\nserver = ToolServer()\n"
    server = {"command": "${python}", "args": ["${package}/server.py"]}
    install(host, manifest(tools={"save": {}}, mcp=server), {"server.py": script})
    task = host.tasks.run(Case("T-1", "Saves", steps=[{"call": "notes.save"}]))
    assert "without reaching `server.run()`" in task.reason
