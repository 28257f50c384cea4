"""Which server a model's name leads to, and which key may go there."""

import os
import re
from importlib.util import find_spec
from ipaddress import ip_address
from typing import Literal
from urllib.parse import urlsplit

from attrs import field, frozen

from artemis_hookspecs import Case, InputError, Settings, UnavailableError

Api = Literal["chat", "responses", "anthropic", "gemini"]

URL_KEY = "ARTEMIS_MODEL_KEY"


@frozen
class _Provider:
    api: Api
    url: str
    url_variable: str
    key_variables: tuple[str, ...]


_PROVIDERS = {
    # OpenAI's newer models take tools only through its Responses API.
    "openai": _Provider(
        "responses", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",)
    ),
    "anthropic": _Provider(
        "anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)
    ),
    "gemini": _Provider(
        "gemini",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
}
KEY_VARIABLES = frozenset({URL_KEY}.union(*(each.key_variables for each in _PROVIDERS.values())))
_LIBRARIES = {"anthropic": "anthropic", "gemini": "google.genai"}


@frozen
class Endpoint:
    """`name` is as the user gave it, and `model` as the server knows it."""

    name: str
    api: Api
    model: str
    url: str
    key_variable: str
    key: str = field(repr=False)

    @property
    def is_local(self) -> bool:
        name = urlsplit(self.url).hostname or ""
        try:
            # Servers print 0.0.0.0 as their address, and people paste it.
            return ip_address(name).is_loopback or ip_address(name).is_unspecified
        except ValueError:
            return name == "localhost"

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    def without_key(self, text: str) -> str:
        # A shorter one is a placeholder, such as `none`, that ordinary text may well contain.
        return text.replace(self.key, "[key]") if len(self.key) >= 8 else text


def check_url(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        fit = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fit = False
    if url and not (fit and url.isprintable() and " " not in url):
        return "an address such as http://localhost:8080/v1"
    if re.search(r"[@?#]", url):
        return f"an address with no password or query (a key goes in the variable {URL_KEY})"
    return None


def find_endpoint(settings: Settings, case: Case | None = None) -> Endpoint | None:
    """Each key has one address, and a case can change neither."""
    found = _named(settings, case)
    if found and not (found.is_encrypted or found.is_local or settings.get("model.allow_http")):
        raise InputError(
            f"screens and any key would cross the network to {found.url} unencrypted; use https, "
            "or on a network that you trust run `artemis config set model.allow_http true`"
        )
    return found


def _named(settings: Settings, case: Case | None) -> Endpoint | None:
    url = settings.get("model.url", case)
    if not (name := settings.get("model.name", case).strip()):
        return None
    prefix, _, model = name.partition(":")
    if not (provider := _PROVIDERS.get(prefix)):
        model = name
    if not model or not (provider or url):
        raise InputError(
            f"it is not clear where the model '{name}' is; write openai:NAME, anthropic:NAME or "
            "gemini:NAME, or give an OpenAI-compatible server's address with `--model-url URL` "
            "or `artemis config set model.url URL`"
        )
    if provider and not url:
        return _at_provider(name, model, provider)
    api = provider.api if provider and provider.api != "responses" else "chat"
    require_libraries(api)
    # People often paste the whole address from a server's examples.
    url = url.rstrip("/").removesuffix("/chat/completions")
    return Endpoint(name, api, model, url, URL_KEY, _key(URL_KEY))


def _at_provider(name: str, model: str, provider: _Provider) -> Endpoint:
    require_libraries(provider.api)
    # Whoever set the provider's own address variable has a key for that gateway.
    url = os.environ.get(provider.url_variable) or provider.url
    if expected := check_url(url):
        raise InputError(f"{provider.url_variable} must be {expected}")
    for variable in provider.key_variables:
        if key := _key(variable):
            return Endpoint(name, provider.api, model, url, variable, key)
    raise InputError(
        f"the model '{name}' needs a key; set the environment variable {provider.key_variables[0]}"
    )


def _key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    # The HTTP library would refuse it too, but would quote it.
    if not re.fullmatch(r"[!-~]*", key):
        raise InputError(f"{variable} holds a space or a character that no key has; set it again")
    return key


def require_libraries(api: Api = "chat") -> None:
    try:
        found = find_spec("pydantic_ai") and find_spec(_LIBRARIES.get(api, "openai"))
    except ModuleNotFoundError:
        found = None
    if not found:
        raise UnavailableError(
            "the libraries for models are not installed; run "
            '`pip install "artemis-host[models]"`, or `pip install ".[models]"` in a checkout'
        )
