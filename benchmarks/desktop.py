"""A 30-action case through the host, against the bare driver with its default settings."""

import os
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

from artemis_builtins.cua import binary
from artemis_builtins.cua.driver import Driver
from benchmarks.measure import Result, wall_seconds
from tests.support.desktop import browser, live_desktop
from tests.support.waiting import eventually

PAGE = """<!doctype html><meta charset="utf-8"><title>Orders</title>
<input aria-label="Item"><button onclick="add()">Add</button><ol></ol>
<script>
  function add() {
    const field = document.querySelector("input"), list = document.querySelector("ol");
    list.appendChild(document.createElement("li")).textContent = field.value;
    field.value = "";
    document.title = [...list.children].map((item) => item.textContent).join("|");
  }
</script>"""
ITEMS = [f"茉莉花茶 {number:08}" for number in range(10)]


def through_host(window):
    for item in ITEMS:
        window.click(role="textbox", name="Item")
        window.do("type_text", text=item)
        window.click(role="button", name="Add")


def through_driver(window, driver):
    """It clicks buttons in the background, its fastest way; for the rest it refuses that."""

    def observe():
        state = driver.call("get_window_state", **window.address, tree_format="elements").data
        return {element.get("label"): element for element in state["elements"]}

    elements = observe()
    for item in ITEMS:
        field = elements["Item"]["element_token"]
        driver.call("click", **window.address, element_token=field, delivery_mode="foreground")
        observe()
        driver.call("type_text", **window.address, text=item, delivery_mode="foreground")
        elements = observe()
        driver.call("click", **window.address, element_token=elements["Add"]["element_token"])
        elements = observe()


def timed(bare):
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "orders.html")
        page.write_text(PAGE, encoding="utf-8")
        with (
            live_desktop(Path(folder, "home"), {"browser": browser(page)}) as desktop,
            closing(Driver()) as driver,
        ):
            window = desktop.open("browser")
            if bare:
                with patch.dict(os.environ, desktop.environment), patch.dict(binary.ENVIRONMENT):
                    del binary.ENVIRONMENT["CUA_DRIVER_WINDOW_CHANGE_TIMEOUT_MS"]
                    driver.call("list_windows")
            seconds = wall_seconds(
                lambda: through_driver(window, driver) if bare else through_host(window)
            )
            title = "|".join(ITEMS)
            eventually(lambda: desktop.find_windows(title=title).data["windows"], "all arrived", 10)
            return seconds


def run():
    host, bare = timed(bare=False), timed(bare=True)
    detail = f"{host:.1f} s against {bare:.1f} s, with the driver's cursor overlay off"
    return [Result("30 desktop actions, sooner by", bare / host, at_least=2, detail=detail)]
