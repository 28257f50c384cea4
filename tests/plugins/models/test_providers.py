"""Every provider's real client, over HTTP against a loopback server that speaks its dialect."""

import base64
import gzip
import json
import logging
import traceback

import pytest
from opentelemetry import trace

from artemis_builtins.models.connection import MAX_REPLY_BYTES
from artemis_hookspecs import ModelError, ModelPicture, ModelTool, ModelUsage
from tests.plugins.models.dialects import DIALECTS, Anthropic, Chat, Gemini, OpenAI
from tests.support.scripted_model import Raw, ScriptedModel, in_turn

KEY = "sk-test-0123456789abcdef"
PICTURE = b"\x89PNG\r\n\x1a\n the screen"
CLICK = ModelTool(
    "click",
    "Click a control.",
    {"type": "object", "properties": {"name": {"type": "string"}, "times": {"type": "integer"}}},
)
HELLO = ["Hello"]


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


def test_a_question_with_pictures_and_parallel_tool_requests(dialect, answering, server):
    calls = [("click", {"name": "保存"}), ("invented", {})]
    model = answering(dialect.reply("Saving.", calls))
    reply = model.ask("You test programs.", ["保存便签", ModelPicture(PICTURE)], [CLICK])
    assert [(each.name, each.arguments) for each in reply.requests] == calls
    assert (reply.text, reply.usage, reply.attempts) == ("Saving.", ModelUsage(30, 7, 20), 1)
    [first] = server.asked
    assert first.path.partition("?")[0] == dialect.path
    assert first.headers[dialect.key_header].endswith(KEY)
    picture = base64.b64encode(PICTURE).decode()
    for expected in ("You test programs.", "保存便签", "Click a control.", '"times"', picture):
        assert expected in sent(first)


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


@pytest.mark.parametrize(
    ("dialect", "ending"),
    [
        (Chat(), "abort"),
        (Chat(), "guardrail_intervened"),
        (OpenAI(), "max_messages"),
        (Anthropic(), "pause_turn"),
        (Anthropic(), None),
        (Gemini(), "MALFORMED_FUNCTION_CALL"),
        (Gemini(), "OTHER"),
        (Gemini(), None),
    ],
)
def test_a_reply_that_did_not_come_to_its_end_gives_no_request(dialect, ending, answering):
    error = failure(answering(dialect.reply("I will", [("click", {})], ending)))
    assert (error.kind, (ending or "") in str(error)) == ("malformed", True)


@pytest.mark.parametrize("dialect", [Chat()], ids=["Chat"])
@pytest.mark.parametrize("ending", ["eos", "STOP", None])
def test_a_compatible_server_may_have_its_own_word_for_the_end(dialect, ending, answering):
    assert answering(dialect.reply("Whole", ending=ending)).ask("Test.", HELLO).text == "Whole"


def test_a_reply_is_limited_by_its_unpacked_size(dialect, answering, server):
    def packed(text):
        body = json.dumps(dialect.reply(text).body).encode()
        return Raw(200, gzip.compress(body, 1), {"Content-Encoding": "gzip"})

    model = answering(packed("Short"), packed("x" * MAX_REPLY_BYTES))
    assert model.ask("Test.", HELLO).text == "Short"
    error = failure(model)
    assert (error.kind, "over 16 MiB" in str(error), len(server.asked)) == ("cut_off", True, 2)


def test_half_a_character_never_reaches_a_tool(dialect, answering):
    model = answering(dialect.reply("", [("click", {"name": "\ud800"})]))
    [request] = model.ask("Test.", HELLO, [CLICK]).requests
    assert (request.arguments, "not a JSON object" in request.problem) == ({}, True)


def test_nothing_of_the_programs_tracing_is_sent(dialect, answering, server):
    # As in a program that embeds the host, and traces the request that it is answering.
    with trace.use_span(trace.NonRecordingSpan(trace.SpanContext(1, 2, is_remote=False))):
        answering(dialect.reply("Hello")).ask("Test.", HELLO)
    assert "traceparent" not in server.asked[0].headers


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
