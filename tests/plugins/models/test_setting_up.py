"""Choosing a model, where its key may go, and what the user is told when something is missing."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from artemis_hookspecs import Case, InputError, ModelError, UnavailableError, hooks
from tests.plugins.models.dialects import DIALECTS
from tests.support.scripted_model import Raw, in_turn, use

PAGE = (Path(__file__).parents[3] / "docs/models.md").read_text("utf-8")
HELLO = ["Hello"]
KEY = "sk-test-0123456789abcdef"


def test_with_no_name_there_is_no_model(model_with):
    assert model_with({}) is None


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"model.name": "gpt-5.4"}, "write openai:NAME"),
        ({"model.name": "anthropic:"}, "anthropic:NAME"),
        ({"model.name": "anthropic:claude"}, "set the environment variable ANTHROPIC_API_KEY"),
        ({"model.name": "any", "model.url": "http://gpu.invalid/v1"}, "model.allow_http true"),
        ({"model.name": "any", "model.url": "HTTP://gpu.invalid/v1"}, "model.allow_http true"),
        ({"model.url": "localhost:8080"}, "such as http://localhost:8080/v1"),
        ({"model.url": "http://localhost:port/v1"}, "such as http://localhost:8080/v1"),
        ({"model.url": "http://me:pw@localhost/v1"}, "a key goes in the variable"),
        ({"model.url": "http://localhost/v1?key=1"}, "a key goes in the variable"),
    ],
)
def test_an_unfit_setting_says_what_to_do(settings, advice, model_with):
    with pytest.raises(InputError, match=advice):
        model_with(settings)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
@pytest.mark.parametrize("name", ["qwen2.5:7b", "openai:qwen2.5:7b"])
def test_an_address_as_people_paste_it(name, ending, server, model_with):
    model_with({"model.name": name, "model.url": server.url + ending}).ask("Test.", HELLO)
    [asked] = server.asked
    assert (asked.path, asked.body["model"]) == ("/v1/chat/completions", "qwen2.5:7b")


def test_a_pasted_key_is_trimmed_and_a_garbled_one_is_not_quoted(server, model_with, monkeypatch):
    monkeypatch.setenv("ARTEMIS_MODEL_KEY", f" {KEY}\r\n")
    model_with(server.settings).ask("Test.", HELLO)
    assert server.asked[0].headers["Authorization"] == f"Bearer {KEY}"
    monkeypatch.setenv("ARTEMIS_MODEL_KEY", f"“{KEY}”")
    with pytest.raises(InputError, match="ARTEMIS_MODEL_KEY holds") as raised:
        model_with(server.settings)
    assert KEY not in str(raised.value)


@pytest.mark.parametrize("dialect", [DIALECTS[0], *DIALECTS[2:]], ids=lambda each: each.name)
def test_no_providers_key_goes_to_another_server(dialect, server, model_with, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, KEY)
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, f"X-Team: tests\nX-Gateway-Key: {KEY}")
    server.decide = in_turn(dialect.reply("Hello"))
    settings = {"model.name": dialect.name, "model.url": server.origin + dialect.base}
    model_with(settings).ask("Test.", HELLO)
    assert KEY not in repr(server.asked) + str(server.asked[0].headers)


def test_a_case_may_name_a_model_but_not_an_address(server, model_with, monkeypatch):
    monkeypatch.setenv("ARTEMIS_MODEL_KEY", KEY)
    model_with(server.settings, {"model.name": "larger"}).ask("Test.", HELLO)
    assert server.asked[0].body["model"] == "larger"
    with pytest.raises(InputError, match=r"cannot set model\.url"):
        model_with({}, {"model.name": "larger", "model.url": server.url})
    with pytest.raises(InputError, match="GEMINI_API_KEY"):
        model_with({}, {"model.name": "gemini:any"})


def test_a_case_that_reaches_for_the_key_is_refused(server, open_host, functions, monkeypatch):
    monkeypatch.setenv("ARTEMIS_MODEL_KEY", KEY)
    host = open_host(plugins=[functions], settings=server.settings)
    for options, why in (
        ({"settings": {"model.url": f"{server.origin}/other"}}, "cannot set model.url"),
        ({"secrets": ["ARTEMIS_MODEL_KEY"]}, "is a model's key"),
    ):
        with pytest.raises(InputError, match=why):
            host.tasks.enqueue(functions.case(lambda _run: None, **options))
    assert (host.tasks.count(), server.asked) == (0, [])


# The second is this machine too, but is not known to be.
@pytest.mark.parametrize("name", ["127.0.0.1", "127.1"])
def test_a_plain_request_never_goes_through_a_proxy(name, server, model_with, monkeypatch):
    monkeypatch.delenv("NO_PROXY", raising=False)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.setenv("http_proxy", server.origin)
    plain = {"model.url": server.url.replace("127.0.0.1", name), "model.allow_http": True}
    model_with(server.settings | plain).ask("Test.", HELLO)
    # A proxy would have been sent the whole address.
    assert server.asked[0].path == "/v1/chat/completions"


def test_a_missing_certificate_file_is_named(server, model_with, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone.pem"))
    with pytest.raises(ModelError, match="SSL_CERT_FILE"):
        model_with(server.settings).ask("Test.", HELLO)


def diagnosis(host):
    found = host.collect(hooks.artemis_diagnose, host)
    return [(it.value.ok, f"{it.value.detail}. {it.value.remedy}") for it in found]


def test_without_the_extra_the_way_to_install_it_is_given(server, open_host, monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    host = open_host(only=["models"], settings=server.settings)
    with pytest.raises(UnavailableError, match=re.escape('pip install "artemis-host[models]"')):
        host.first(hooks.artemis_model, host, Case("C", "C"))
    [(ok, text)] = diagnosis(host)
    assert (ok, "artemis-host[models]" in text) == (False, True)


def test_the_doctor_names_what_is_missing_and_contacts_nothing(server, open_host, monkeypatch):
    host = open_host(only=["models"])
    assert "config set model.name" in diagnosis(host)[0][1]
    host.settings.save("model.name", "anthropic:claude")
    [(ok, text)] = diagnosis(host)
    assert (ok, "Set the environment variable ANTHROPIC_API_KEY" in text) == (False, True)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.origin)
    [(ok, text)] = diagnosis(host)
    assert (ok, "key from ANTHROPIC_API_KEY" in text, KEY in text) == (True, True, False)
    assert server.asked == []


@pytest.mark.parametrize(
    ("reply", "exit", "said"),
    [
        (use("report", colour="Green"), 0, "calls tools and sees pictures"),
        (use("report", colour="red"), 1, "took green for 'red'"),
        ("Green", 1, "called no tool"),
        (Raw(401), 1, "set the environment variable ARTEMIS_MODEL_KEY"),
    ],
)
def test_the_documented_way_to_set_and_check_a_model(reply, exit, said, server, command):
    server.decide = in_turn(reply)
    [block] = [it for it in re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL) if "model.url" in it]
    lines = block.replace("http://localhost:11434/v1", server.url).splitlines()
    *setting, checking = (shlex.split(line, comments=True)[1:] for line in lines)
    for words in setting:
        command(*words)
    assert said in command(*checking, exit=exit)
    assert len(server.asked[0].pictures) == 1


def test_a_model_can_be_tried_before_it_is_saved(server, command):
    server.decide = in_turn(use("report", colour="green"))
    assert "other calls" in command("model", "check", "--model", "other", "--model-url", server.url)


def test_the_documented_defaults_are_the_real_ones(open_host):
    declared = open_host(only=["models"]).settings.declared()
    defaults = {it.key: str(it.default).lower().removesuffix(".0") for it in declared}
    rows = dict(re.findall(r"^\| `(model\.\w+)` \| (\S*) ?\|", PAGE, re.MULTILINE))
    assert rows == {key: text for key, text in defaults.items() if key.startswith("model.")}


def test_the_documented_extension_is_asked_before_the_built_in_one(open_host):
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[0], scope := {})
    plugin = type("Own", (), {"artemis_model": staticmethod(scope["artemis_model"])})
    host = open_host(only=["models"], plugins=[plugin], settings={"model.name": "silent"})
    model = host.first(hooks.artemis_model, host, Case("C", "C"))
    assert model.ask("", HELLO).text == "No comment"
