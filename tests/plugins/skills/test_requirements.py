import sys

import pytest

from artemis_hookspecs import InputError
from tests.support.packages import install, manifest, write_package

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


def test_a_skill_whose_tool_has_gone_cannot_be_enabled_again(host):
    install(host, manifest("mail", {"send": {}}))
    install(host, *with_skill({"tools": ["mail.send"]}))
    host.packages.uninstall("mail")
    with pytest.raises(InputError, match="install the package 'mail' first"):
        host.packages.enable("guide")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("用法".encode("gbk"), "save it as UTF-8"), (bytes(2**20 + 1), "1 MiB")],
    ids=["gbk", "large"],
)
def test_a_skill_that_no_model_could_read_is_refused(host, tmp_path, text, cause):
    folder = write_package(tmp_path, *with_skill({}))
    (folder / "SKILL.md").write_bytes(text)
    with pytest.raises(InputError, match=cause):
        host.packages.install(folder)
