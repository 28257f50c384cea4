import json
import sys

import pytest

from artemis_hookspecs import InputError
from tests.support.packages import install, manifest

OTHER = "darwin" if sys.platform != "darwin" else "linux"


def with_skill(requires, **keys):
    skills = [{"id": "usage", "path": "SKILL.md", "requires": requires}]
    return manifest("guide", {"save": {}}, skills=skills, **keys), {"SKILL.md": "# Usage"}


@pytest.mark.parametrize(
    ("requires", "cause"),
    [
        ({"tools": ["load"]}, "tools: 'usage' needs the tool 'load', which this package does not"),
        ({"tools": ["mail.send"]}, "install the package 'mail' first"),
        ({"tools": ["files.shred"]}, "has no tool 'shred'"),
        ({"platforms": [OTHER]}, f"needs {OTHER}, and this is {sys.platform}"),
        ({"platforms": ["windows"]}, "names 'windows'; use linux, darwin, win32"),
        ({"artemis_version": ">=2.5"}, "needs ARTEMIS >=2.5, and this host is 2.4.0"),
        ({"artemis_version": "new"}, "give a range such as"),
    ],
)
def test_a_skill_that_lacks_something_is_refused(host, requires, cause):
    with pytest.raises(InputError, match=r"skills\[0\].requires") as refusal:
        install(host, *with_skill(requires))
    assert cause in str(refusal.value)
    assert "guide" not in [each.id for each in host.packages.list()]


def test_a_skill_may_need_its_own_tools_and_those_of_other_packages(host):
    tools = ["save", "guide.save", "files.read"]
    requires = {"tools": tools, "platforms": [sys.platform], "artemis_version": ">=2.0.0"}
    assert install(host, *with_skill(requires)).enabled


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
