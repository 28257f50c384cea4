"""Timeouts, retries and giving up, which are the same for every provider."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from artemis_hookspecs import Case, ModelError, ModelPicture, hooks
from tests.support.scripted_model import Raw, ScriptedModel, Use, in_turn, use
from tests.support.waiting import eventually

HELLO = ["Hello"]


@pytest.fixture
def silence():
    """A `decide` that answers only when the test is over."""
    over = threading.Event()
    yield lambda _asked: over.wait() and "Too late"
    over.set()


def failure(model, parts=HELLO, **options):
    with pytest.raises(ModelError) as raised:
        model.ask("Test.", parts, **options)
    return raised.value


def test_a_lost_connection_is_tried_again(server, model_with):
    server.decide = in_turn(Raw(0), "Back")
    reply = model_with(server.settings).ask("Test.", HELLO)
    assert (reply.text, reply.attempts) == ("Back", 2)


def test_a_server_that_is_not_running_is_named(model_with):
    with ScriptedModel(in_turn("Hello")) as stopped:
        model = model_with(stopped.settings | {"model.retries": 0})
    error = failure(model)
    assert error.kind == "unavailable"
    assert f"{stopped.url} cannot be reached" in str(error)
    assert "Connection error" not in str(error)


def test_a_silent_server_times_out(server, model_with, silence):
    server.decide = silence
    error = failure(model_with(server.settings, {"model.timeout": 0.05, "model.retries": 0}))
    assert error.kind == "timeout"
    assert "higher model.timeout" in str(error)


def test_the_callers_time_bounds_all_attempts(server, model_with, silence):
    server.decide = silence
    error = failure(model_with(server.settings | {"model.timeout": 9999}), timeout=0.2)
    assert (error.kind, "time ran out" in str(error)) == ("timeout", True)


@pytest.mark.parametrize(("asks_for", "timeout"), [(3600, None), (90, 60)])
def test_a_wait_that_is_too_long_is_not_begun(asks_for, timeout, server, model_with):
    server.decide = in_turn(Raw(429, headers={"Retry-After": asks_for}))
    error = failure(model_with(server.settings), timeout=timeout)
    assert (error.kind, len(server.asked)) == ("rate_limited", 1)
    assert f"a wait of {asks_for} s" in str(error)


@pytest.mark.parametrize("during", ["the question", "the wait"])
def test_the_caller_can_give_up(during, server, model_with, silence):
    busy = in_turn(Raw(429, headers={"Retry-After": 100}))
    server.decide = silence if during == "the question" else busy
    polls = count()
    error = failure(model_with(server.settings), abandon=lambda: server.asked and next(polls) > 5)
    assert (error.kind, len(server.asked)) == ("abandoned", 1)


def test_closing_the_host_ends_an_open_question_and_its_thread(server, open_host, silence):
    server.decide = silence
    host = open_host(only=["models"], settings=server.settings)
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(failure, host.first(hooks.artemis_model, host, Case("C", "C")))
        eventually(lambda: server.asked)
        host.close()
        assert asking.result().kind == "abandoned"
    assert "artemis-models" not in [thread.name for thread in threading.enumerate()]


def test_tasks_ask_at_the_same_time_and_get_their_own_replies(server, model_with):
    together = threading.Barrier(4, timeout=60)
    server.decide = lambda asked: (together.wait(), asked.latest)[1]
    model = model_with(server.settings)
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda text: model.ask("Echo.", [text]).text, "abcd")
        assert list(replies) == list("abcd")


@pytest.mark.parametrize(
    "arguments", ['{"name": "Sa', "[1]", '{"x": NaN}', '{"x": "\\ud800"}', "[" * 100_000], ids=len
)
def test_unreadable_arguments_are_reported_and_other_requests_stand(arguments, server, model_with):
    server.decide = in_turn([Use("click", arguments), use("look")])
    broken, sound = model_with(server.settings).ask("Test.", HELLO).requests
    assert (broken.arguments, "not a JSON object" in broken.problem) == ({}, True)
    assert sound.problem == ""


def test_a_text_only_model_is_told_apart_and_then_gets_plain_text(server, model_with):
    # llama.cpp's answer, whose status would otherwise be retried.
    refusal = Raw(500, {"error": {"message": "image input is not supported"}})
    server.decide = lambda asked: refusal if asked.pictures else "Read"
    screen = ["Before", ModelPicture(b"png"), "After"]
    assert "model.vision false" in str(failure(model_with(server.settings), screen))
    model = model_with(server.settings | {"model.vision": False})
    assert (model.sees_pictures, model.ask("Test.", screen).text) == (False, "Read")
    assert [len(each.pictures) for each in server.asked] == [1, 0]
    assert server.asked[1].messages[-1]["content"] == "Before\n\nAfter"


def test_a_local_servers_full_context_is_too_long(server, model_with):
    message = "request (12031 tokens) exceeds the available context size (8192 tokens)"
    error = {"code": 400, "message": message, "type": "exceed_context_size_error"}
    server.decide = in_turn(Raw(400, {"error": error}))
    assert failure(model_with(server.settings)).kind == "too_long"
