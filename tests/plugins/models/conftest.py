import os

import pytest

from artemis_hookspecs import Case, hooks
from tests.support.in_process import command as command
from tests.support.scripted_model import ScriptedModel, in_turn


@pytest.fixture(autouse=True)
def _no_provider_of_the_user(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(name)


@pytest.fixture
def server():
    with ScriptedModel(in_turn("Hello")) as scripted:
        yield scripted


@pytest.fixture
def model_with(open_host):
    """The model that a host with these settings gives to a case with those."""

    def find(settings, of_case=None):
        host = open_host(only=["models"], settings=settings)
        return host.first(hooks.artemis_model, host, Case("C", "C", settings=of_case or {}))

    return find
