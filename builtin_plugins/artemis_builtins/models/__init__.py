"""Models of OpenAI-compatible servers, OpenAI, Anthropic and Gemini, chosen by settings."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from artemis_builtins.models.checking import check, check_arguments, diagnose
from artemis_builtins.models.endpoints import KEY_VARIABLES, check_url, find_endpoint
from artemis_builtins.models.retrying import Clients, RetryingModel
from artemis_hookspecs import (
    Case,
    Command,
    Diagnosis,
    HostAPI,
    Model,
    Problem,
    Service,
    Setting,
    hookimpl,
)

if TYPE_CHECKING:
    from artemis_builtins.models.clients import ProviderClients


@hookimpl
def artemis_settings() -> Iterable[Setting]:
    return [
        Setting(
            "model.name",
            "",
            "The model for prompts: openai:NAME, anthropic:NAME, gemini:NAME, or one at model.url",
        ),
        Setting(
            "model.url",
            "",
            "Base address of an OpenAI-compatible server",
            check=check_url,
            per_case=False,
        ),
        Setting(
            "model.allow_http",
            False,
            "Accept plain HTTP to a model on another machine, on a network that is trusted",
            per_case=False,
        ),
        Setting("model.vision", True, "Whether the model is sent pictures"),
        Setting("model.timeout", 120.0, "Seconds for one attempt at a reply", minimum=0.01),
        Setting("model.retries", 4, "Further attempts after a rate limit or fault", minimum=0),
        Setting("model.max_tokens", 0, "Longest reply; 0 leaves it to the provider", minimum=0),
    ]


@hookimpl
def artemis_services() -> Iterable[Service]:
    def build(_host: HostAPI) -> "ProviderClients":
        from artemis_builtins.models.clients import ProviderClients

        return ProviderClients()

    return [Service(Clients, build)]


@hookimpl(trylast=True)
def artemis_model(host: HostAPI, case: Case) -> Model | None:
    endpoint = find_endpoint(host.settings, case)
    return RetryingModel(host, endpoint, case) if endpoint else None


@hookimpl
def artemis_validate_case(host: HostAPI, case: Case) -> Iterable[Problem]:
    """A case could otherwise hand the key, as its own secret, to any tool or address."""
    keys = [name for name in case.secrets if name.upper() in KEY_VARIABLES]
    if keys and (host.settings.get("model.name") or host.settings.get("model.name", case)):
        advice = "if the program under test needs a key, put it in a variable of another name"
        yield Problem("", f"{keys[0]} is a model's key, so a case cannot use it; {advice}")


@hookimpl
def artemis_commands() -> Iterable[Command]:
    return [
        Command("model", "The model that runs prompts"),
        Command(
            "model check",
            "Ask the model one question, to see that it can run cases",
            check,
            check_arguments,
        ),
    ]


@hookimpl
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    return diagnose(host)
