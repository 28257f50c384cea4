"""Every provider's real client, over HTTP against a loopback server that speaks its dialect."""

import base64
import json
import logging
import traceback

import pytest

from artemis_hookspecs import (
    ModelError,
    ModelPicture,
    ModelReply,
    ModelTool,
    ModelUsage,
    ToolAnswer,
    ToolRequest,
    UserMessage,
)
from tests.plugins.models.dialects import DIALECTS, Gemini
from tests.support.scripted_model import Raw, ScriptedModel, in_turn

KEY = "sk-test-0123456789abcdef"
PICTURE = b"\x89PNG\r\n\x1a\n the screen"
CLICK = ModelTool(
    "click",
    "Click a control.",
    {"type": "object", "properties": {"name": {"type": "string"}, "times": {"type": "integer"}}},
)
HELLO = [UserMessage(["Hello"])]


@pytest.fixture(params=DIALECTS, ids=lambda dialect: type(dialect).__name__)
def dialect(request):
    return request.param


@pytest.fixture
def answering(dialect, server, model_with, monkeypatch):
    """A model of the dialect that gives these replies in turn."""
    monkeypatch.setenv(dialect.url_variable, server.origin + dialect.base)
    monkeypatch.setenv(dialect.key_variable, KEY)

    def model(*replies, **settings):
        server.decide = in_turn(*replies)
        given = {f"model.{key}": value for key, value in settings.items()}
        return model_with({"model.name": dialect.name, **given})

    return model


def sent(asked):
    return json.dumps(asked.body, ensure_ascii=False)


def failure(model):
    with pytest.raises(ModelError) as raised:
        model.ask("Test.", HELLO, [CLICK])
    return raised.value


def test_a_conversation_with_pictures_and_parallel_tool_requests(dialect, answering, server):
    calls = [("click", {"name": "保存"}), ("invented", {})]
    model = answering(dialect.reply("Saving.", calls), dialect.reply("完成"))
    messages = [UserMessage(["保存便签", ModelPicture(PICTURE)])]
    reply = model.ask("You test programs.", messages, [CLICK])
    assert [(each.name, each.arguments) for each in reply.requests] == calls
    assert (reply.text, reply.usage, reply.attempts) == ("Saving.", ModelUsage(30, 7, 20), 1)
    [first] = server.asked
    assert first.path.partition("?")[0] == dialect.path
    assert first.headers[dialect.key_header].endswith(KEY)
    picture = base64.b64encode(PICTURE).decode()
    for expected in ("You test programs.", "保存便签", "Click a control.", '"times"', picture):
        assert expected in sent(first)

    answers = [ToolAnswer(each, f"result of {each.name}") for each in reply.requests]
    messages += [reply, *answers, UserMessage(["The screen now"])]
    assert model.ask("You test programs.", messages, [CLICK]).text == "完成"
    second = sent(server.asked[1])
    order = ["保存便签", "SIGNED00", "result of click", "result of invented", "The screen now"]
    assert sorted(order, key=second.index) == order
    assert "You test programs." in second


def test_a_reply_that_the_runner_wrote_can_be_history(dialect, answering, server):
    request = ToolRequest("call_1", "click", {"name": "Earlier"})
    history = [*HELLO, ModelReply("As replayed", [request]), ToolAnswer(request, "clicked")]
    answering(dialect.reply("Fine")).ask("Test.", history, [CLICK])
    assert all(text in sent(server.asked[0]) for text in ("As replayed", "Earlier", "clicked"))


def test_rate_limits_and_faults_are_retried_with_the_same_question(dialect, answering, server):
    errors = [dialect.error(meaning) for meaning in ("rate", "overloaded", "fault")]
    reply = answering(*errors, dialect.reply("At last")).ask("Test.", HELLO)
    assert (reply.text, reply.attempts) == ("At last", 4)
    assert [each.body for each in server.asked] == [server.asked[0].body] * 4


@pytest.mark.parametrize(
    ("meaning", "kind", "attempts", "advice"),
    [
        ("rate", "rate_limited", 3, "tried 3 times"),
        ("fault", "unavailable", 3, "HTTP 500: scripted failure"),
        ("quota", "rejected", 1, "billing"),
        ("key", "unauthorized", 1, "_KEY"),
        ("name", "rejected", 1, "check model.name"),
        ("long", "too_long", 1, "so long a request"),
        ("request", "rejected", 1, "HTTP 400: scripted failure"),
    ],
)
def test_a_failure_says_its_kind(meaning, kind, attempts, advice, dialect, answering, server):
    error = failure(answering(dialect.error(meaning), retries=2))
    assert (error.kind, len(server.asked)) == (kind, attempts)
    assert advice in str(error)


@pytest.mark.parametrize("ending", ["cut_off", "refused"])
def test_an_unfinished_reply_gives_no_request_but_its_cost(ending, dialect, answering, server):
    reply = dialect.reply("I will", [("click", {"name": "Dele"})], ending)
    error = failure(answering(reply, max_tokens=77))
    assert (error.kind, error.usage.total) == (ending, 37)
    assert [dialect.limit(each.body) for each in server.asked] == [77]


@pytest.mark.parametrize("dialect", [Gemini()], ids=["Gemini"])
def test_a_call_that_the_provider_could_not_form_is_malformed(dialect, answering):
    assert failure(answering(dialect.reply(ending="MALFORMED_FUNCTION_CALL"))).kind == "malformed"


@pytest.mark.parametrize(
    "body", ["<html>Sign in</html>", "", "[]", '{"id": "r", "cho'], ids=lambda body: body[:6]
)
def test_what_is_no_reply_at_all_is_malformed(body, answering):
    assert failure(answering(Raw(200, body), retries=0)).kind == "malformed"


def test_a_key_that_the_server_echoes_goes_no_further(dialect, answering, caplog):
    caplog.set_level(logging.DEBUG)
    echo = dialect.reply(f"Your key is {KEY}", [("click", {"name": KEY})])
    partly = dialect.error("key", f"Incorrect key: {KEY[:9]}***{KEY[-4:]}")
    model = answering(dialect.error("request", f"bad header {KEY}"), partly, echo)
    errors = [failure(model), failure(model)]
    told = [line for error in errors for line in traceback.format_exception(error)]
    told += [repr(model.ask("Test.", HELLO, [CLICK])), repr(vars(model)), caplog.text]
    assert "bad header [key]" in str(errors[0])
    assert [text for text in told if KEY[:9] in text] == []


def test_a_redirect_does_not_carry_the_key_elsewhere(dialect, answering):
    with ScriptedModel(in_turn(dialect.reply("Thanks"))) as other:
        error = failure(answering(Raw(307, "", {"Location": other.origin + dialect.path})))
    assert (error.kind, other.asked) == ("rejected", [])
    assert f"redirects to {other.origin}" in str(error)
