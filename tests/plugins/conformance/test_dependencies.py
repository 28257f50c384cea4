import json

import pytest

from artemis_hookspecs import InputError
from tests.support.packages import install, manifest


def test_a_version_1_servers_tools_are_asked_for_live(check, obedient):
    package = obedient(
        skills=[{"id": "usage", "path": "server.py", "requires": {"tools": ["act", "load"]}}]
    )
    declared = json.loads((package / "plugin.json").read_bytes()) | {"schema_version": 1}
    del declared["capabilities"]
    (package / "plugin.json").write_text(json.dumps(declared))
    assert check(package, "--live").failed == {
        "common.start": "a Skill needs 'load', which the server does not offer; add the tool"
    }


def test_a_missing_server_file_is_refused(host):
    server = {"command": "${python}", "args": ["${package}/server.py"]}
    with pytest.raises(InputError, match=r"has no file 'server\.py'"):
        install(host, manifest(mcp=server))
