import pytest

from artemis_hookspecs import Case
from tests.support.scripted_model import ScriptedModel
from tests.support.scripted_screen import ScriptedScreen, control
from tests.support.scripted_tester import Player

QUICK = {"script.timeout": 0, "script.settle": 0}


class Shop:
    """An application with one button, a host that drives it, and the model that the host asks."""

    def __init__(self, model):
        self.model, self.screen, self.host = model, ScriptedScreen(), None
        self.button, self.total, self.popup, self.extras = "Pay", "Total: 42", False, []

    def open(self):
        def pay():
            self.screen.show(control("status", self.total, id="total"), *self.extras)

        def home():
            self.screen.show(control("button", self.button, on=pay), *self.extras)

        self.screen.inputs.clear()
        self.screen.show(control("button", "Accept", on=home)) if self.popup else home()

    def case(self, prompt="Pay, and see a total of 42", **options):
        return Case("PAY", "Paying", prompt, **{"apps": {"shop": ["shop"]}} | options)

    def play(self, *turns, **roles):
        self.open()
        self.model.asked.clear()
        self.model.decide = Player(*turns or ["I was not to be asked."], **roles)

    def run(self, *turns, judge=None, auditor=None, **options):
        self.play(*turns, judge=judge, auditor=auditor)
        return self.host.tasks.run(self.case(**options))

    @property
    def clicked(self):
        return [arguments["on"] for tool, arguments in self.screen.inputs if tool == "click"]


@pytest.fixture
def model():
    with ScriptedModel(None) as model:
        yield model


@pytest.fixture
def shop(open_host, model):
    shop = Shop(model)
    shop.host = open_host(plugins=[shop.screen], settings=model.settings | QUICK)
    shop.host.packages.enable("cua-driver")
    return shop
