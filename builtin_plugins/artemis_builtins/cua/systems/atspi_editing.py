"""Changes made through AT-SPI, without the mouse or keyboard."""

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.systems.atspi import Bus, Node
from artemis_hookspecs.toolkit import Refused

SCROLL_ANYWHERE = 6


async def scroll_into_view(bus: Bus, control: Control) -> bool:
    return bool(await bus.call(control.handle.node, "Component.ScrollTo", "u", SCROLL_ANYWHERE))


async def assign(bus: Bus, control: Control, value: str) -> bool:
    node = control.handle.node
    if control.editable and control.handle.context.web:
        return False  # A page's scripts expect key events.
    if control.role in ("slider", "spinbutton"):
        await bus.set_number(node, await check_number(bus, node, value))
        return True
    if control.editable:
        return bool(await bus.call(node, "EditableText.SetTextContents", "s", value))
    options = {
        await bus.get(option, "Accessible.Name"): option
        for menu in (await bus.children(node))[:1]
        for option in await bus.children(menu)
    }
    if value not in options:
        offered = ", ".join(repr(name) for name in list(options)[:20] if name)
        advice = f"it offers {offered}" if offered else "click it, then click the option"
        raise Refused("not_settable", f"the list has no such option; {advice}")
    return bool(await bus.call(options[value], "Action.DoAction", "i", 0))


async def check_number(bus: Bus, node: Node, value: str) -> float:
    limits = await bus.get_all(node, "Value")
    low, high = limits.get("MinimumValue", 0), limits.get("MaximumValue", 0)
    refusal = Refused("not_settable", f"this control takes a number from {low:g} to {high:g}")
    try:
        number = float(value)
    except ValueError:
        raise refusal from None
    if not low <= number <= high:
        raise refusal
    return number
