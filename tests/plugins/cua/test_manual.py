import re


def test_example_in_the_manual_passes(artemis, tmp_path, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/desktop.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "cases.yaml").write_text(example, encoding="utf-8")
    artemis("plugin", "enable", "cua-driver")
    (task,) = artemis.json("run", "cases.yaml", "--desktop", "private")["tasks"]
    assert task["verdict"] == "passed"
