import pytest

from artemis_hookspecs import Case, InputError
from tests.support.packages import install, manifest, write_package


@pytest.fixture
def host(contrib, open_host):
    contrib("artemis-policy")
    return open_host()


def test_each_broken_rule_is_named_and_nothing_is_installed(host, command, tmp_path):
    rules = {"licenses": "MIT，Apache-2.0", "denied_kinds": "api", "max_timeout": 30}
    for key, value in rules.items():
        host.settings.save(f"policy.{key}", value)
    unfit = manifest("unfit", {"get": {"timeout_seconds": 31}}, "api", license="GPL-3.0")
    with pytest.raises(InputError) as refused:
        install(host, unfit)
    assert [key for key in rules if f"policy.{key}" not in str(refused.value)] == []
    assert "unfit" not in [package.id for package in host.packages.list()]
    assert "policy.licenses" in command("check", write_package(tmp_path, unfit), exit=1)
    assert install(host, manifest("fit", {"get": {"timeout_seconds": 30}}, license="mit")).enabled


def test_a_bundled_package_is_held_to_the_rules_unless_it_is_exempt(host):
    host.settings.save("policy.denied_kinds", "terminal")
    with pytest.raises(InputError, match="refuses 'terminal' packages"):
        host.packages.enable("terminal")
    host.settings.save("policy.exempt", "files, terminal")
    assert host.packages.enable("terminal").enabled


def test_declaring_no_kind_is_no_way_around(host):
    host.settings.save("policy.denied_kinds", "terminal")
    old = manifest(schema_version=1, mcp={"command": "sh"})
    del old["capabilities"]
    with pytest.raises(InputError, match="needs its kind"):
        install(host, old)


def test_a_misspelt_kind_is_refused(host):
    with pytest.raises(InputError, match="some of visual, terminal"):
        host.settings.save("policy.denied_kinds", "termnal")


def test_a_denied_tool_is_never_called_and_no_case_lifts_the_rule(host, tmp_path):
    (root := tmp_path / "notes").mkdir()
    host.settings.save("packages.files.root", str(root))
    host.settings.save("policy.denied_tools", "terminal.*, files.w*")
    host.packages.enable("files")
    steps = [{"call": "files.list"}, {"call": "files.write", "with": {"path": "a", "text": "a"}}]
    listed, written = host.tasks.run(Case("P-1", "Writes", steps=steps)).calls
    assert (listed.outcome, written.error.code) == ("completed", "denied_by_policy")
    assert [*root.iterdir()] == []
    for key in ("policy.denied_tools", "policy.exempt"):
        with pytest.raises(InputError, match="a case cannot set"):
            host.tasks.run(Case("P-2", "Lifts", steps=steps, settings={key: ""}))
    with pytest.raises(InputError, match="names such as"):
        host.settings.save("policy.denied_tools", "write")
