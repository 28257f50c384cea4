"""`artemis config`: the settings saved in a home."""

from argparse import ArgumentParser
from collections.abc import Iterable

from artemis_hookspecs import Command, Invocation, hookimpl


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [
        Command("config", "Show and change settings"),
        Command("config list", "List every setting with its value", _list),
        Command("config get", "Print a setting's value", _get, _key),
        Command("config set", "Save a setting", _set, _key_and_value),
        Command("config unset", "Go back to a setting's default", _set, _key),
    ]


def _key(parser: ArgumentParser) -> None:
    parser.add_argument("key", metavar="KEY")


def _key_and_value(parser: ArgumentParser) -> None:
    _key(parser)
    parser.add_argument("value", metavar="VALUE")


def _state(invocation: Invocation, key: str) -> dict[str, object]:
    settings = invocation.host.settings
    return {"key": key, "value": settings.get(key), "origin": settings.origin(key)}


def _list(invocation: Invocation) -> None:
    declared = invocation.host.settings.declared()
    states = [_state(invocation, each.key) | {"help": each.help} for each in declared]
    rows = (list(state.values()) for state in states)
    invocation.show(states, lambda: invocation.table(("KEY", "VALUE", "FROM", "MEANING"), rows))


def _get(invocation: Invocation) -> None:
    state = _state(invocation, invocation.args.key)
    invocation.show(state, str(state["value"]))


def _set(invocation: Invocation) -> None:
    key = invocation.args.key
    invocation.host.settings.save(key, getattr(invocation.args, "value", None))
    state = _state(invocation, key)
    overridden = " (the environment wins over a saved value)" * (state["origin"] == "environment")
    invocation.show(state, f"{key} = {state['value']}{overridden}")
