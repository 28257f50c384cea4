"""The manual lists exactly the public names."""

import pkgutil
import re
from importlib import import_module
from pathlib import Path

import artemis_hookspecs
import artemis_host

PAGE = (Path(__file__).parents[1] / "docs/public-names.md").read_text("utf-8")


def listed(first_cell):
    rows = re.findall(rf"^\| {first_cell} \| (.*) \|$", PAGE, re.MULTILINE)
    return {module: set(re.findall(r"`(\w+)`", names)) for module, names in rows}


def test_the_names_of_the_two_packages():
    modules = {each.name for each in pkgutil.iter_modules(artemis_hookspecs.__path__)}
    exported = {
        name: set(module.__all__)
        for name in modules
        if hasattr(module := import_module(f"artemis_hookspecs.{name}"), "__all__")
    }
    assert listed(r"\[(\w+)\]\(\.\./hookspecs/\S+\)") == exported
    others = listed(r"`(artemis_\w+)`")
    assert others["artemis_host"] == set(artemis_host.__all__)
    everything = {name for name in vars(artemis_hookspecs) if not name.startswith("_")}
    assert others["artemis_hookspecs"].union(*exported.values()) == everything - (
        modules - {"hooks"}
    )


def test_the_names_of_their_submodules():
    submodules = listed(r"`(artemis_\w+\.\w+)`")
    assert "artemis_hookspecs.toolkit" in submodules
    for module, names in submodules.items():
        members = vars(import_module(module))
        defined = {
            name
            for name, value in members.items()
            if callable(value) and not name.startswith("_") and value.__module__ == module
        }
        assert defined - set(members.get("__all__", ())) <= names <= set(members), module


def test_the_commands(artemis):
    table = PAGE.partition("| Topic | `artemis ...` |")[2].partition("\n\n")[0]
    commands = re.findall(r"^    (\w+) ", artemis("--help").stdout, re.MULTILINE)
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(commands)
