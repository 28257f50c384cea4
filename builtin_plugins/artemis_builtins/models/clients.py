"""The providers' clients, on one event loop per host so that connections are used again."""

from concurrent.futures import Future
from contextlib import ExitStack
from threading import Lock

import httpx2
from anyio.from_thread import start_blocking_portal
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from artemis_builtins.models.connection import connect
from artemis_builtins.models.conversation import to_parameters, to_reply, to_request
from artemis_builtins.models.endpoints import Endpoint
from artemis_builtins.models.failures import explain
from artemis_builtins.models.retrying import Question
from artemis_hookspecs import ModelReply


class ProviderClients:
    def __init__(self) -> None:
        self._open = ExitStack()
        self._portal = self._open.enter_context(start_blocking_portal(name="artemis-models"))
        self._models: dict[Endpoint, Model] = {}
        self._replies: set[Future[ModelReply]] = set()
        self._lock = Lock()

    def send(self, endpoint: Endpoint, question: Question) -> Future[ModelReply]:
        with self._lock:
            if endpoint not in self._models:
                http = connect(endpoint)
                self._open.callback(self._portal.call, http.aclose)
                self._models[endpoint] = _model(endpoint, http)
            reply = self._portal.start_task_soon(_ask, self._models[endpoint], endpoint, question)
            self._replies = {reply, *(each for each in self._replies if not each.done())}
        return reply

    def close(self) -> None:
        with self._lock:
            for reply in self._replies:
                reply.cancel()
            self._open.close()


def _model(endpoint: Endpoint, http: httpx2.AsyncClient) -> Model:
    # Given no key, each library would take its provider's from the environment.
    key, url = endpoint.key or "none", endpoint.url
    if endpoint.api == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(
            api_key=key,
            base_url=url,
            http_client=http,
            # By default it reports to the process's tracer, and sends that one's baggage along.
            open_telemetry={"traces": False, "propagation": False},
        )
        return AnthropicModel(
            endpoint.model,
            provider=AnthropicProvider(anthropic_client=client),
            # It needs a limit, and caches the instructions and tools only when asked to.
            settings=ModelSettings(max_tokens=16_000, cache={"messages": False}),
        )
    if endpoint.api == "gemini":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        google = GoogleProvider(api_key=key, base_url=url, http_client=http)
        return GoogleModel(endpoint.model, provider=google)

    from pydantic_ai.models import openai
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    provider = OpenAIProvider(api_key=key, base_url=url, http_client=http)
    if endpoint.api == "responses":
        unstored = openai.OpenAIResponsesModelSettings(openai_store=False)
        return openai.OpenAIResponsesModel(endpoint.model, provider=provider, settings=unstored)
    # Many servers know only the older `max_tokens`, which OpenAI's own models refuse.
    of_openai = endpoint.name.startswith("openai:")
    profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=of_openai)
    return openai.OpenAIChatModel(endpoint.model, provider=provider, profile=profile)


async def _ask(model: Model, endpoint: Endpoint, question: Question) -> ModelReply:
    settings = ModelSettings(max_retries=0)
    if question.max_tokens:
        settings["max_tokens"] = question.max_tokens
    request, parameters = to_request(question), to_parameters(question)
    try:
        response = await model_request(
            model,
            [request],
            model_settings=settings,
            model_request_parameters=parameters,
            instrument=False,
        )
    except Exception as error:
        failure = explain(error, endpoint)
    else:
        return to_reply(response, endpoint)
    # Raised out here, it has no link to the library's error, which may quote the key.
    raise failure
