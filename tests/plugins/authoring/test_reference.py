from pathlib import Path

from artemis_hookspecs import hooks

REFERENCE = Path(__file__).parents[3] / "docs/hooks.md"


def test_the_hook_reference_is_current(command):
    advice = "run: artemis plugin hooks > docs/hooks.md"
    assert REFERENCE.read_text("utf-8") == command("plugin", "hooks"), advice


def test_every_hook_says_what_happens_when_it_raises(command):
    described = {each["name"]: each["description"] for each in command.json("plugin", "hooks")}
    assert described.keys() == {name for name in vars(hooks) if name.startswith("artemis_")}
    assert [name for name, text in described.items() if "rais" not in text.lower()] == []
