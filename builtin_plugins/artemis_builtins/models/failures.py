"""Says what a provider's error means, whether to try again, and what the user can do."""

from pydantic_ai import exceptions as ai

from artemis_builtins.models.endpoints import Endpoint
from artemis_builtins.models.retrying import PassingError
from artemis_hookspecs import ModelError, ModelFailure

_LONGEST_DETAIL = 400


def explain(error: Exception, endpoint: Endpoint) -> ModelError:
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ModelError):  # Our own, which a library took for a lost connection.
            return ModelError(cause.kind, str(cause))
        cause = cause.__cause__
    response = getattr(error.__cause__, "response", None)
    if response is not None and response.is_redirect:
        target = endpoint.without_key(response.headers.get("location", ""))[:_LONGEST_DETAIL]
        return ModelError(
            "rejected",
            f"{endpoint.url} redirects to {target}, which is not followed with a key and screens; "
            "give the final address",
        )
    status = error.status_code if isinstance(error, ai.ModelHTTPError) else None
    # With a 401, providers quote the ends of the key.
    detail = "" if status == 401 else _detail(error, endpoint)
    said = f"HTTP {status}: {detail}".removesuffix(": ") if status else detail

    def failure(kind: ModelFailure, what: str, advice: str = "", again: bool = False) -> ModelError:
        message = f"the model {endpoint.name} at {endpoint.url} {what} ({said})"
        message += f"; {advice}" if advice else ""
        if again:
            return PassingError(kind, message, getattr(error, "retry_after", None))
        return ModelError(kind, message)

    check_address = "check model.name, and model.url, which for most servers ends in /v1"
    match error:
        case ai.ModelQuotaExceededError():
            return failure("rejected", "has no quota left", "see the account's billing")
        case ai.ModelRateLimitError():
            return failure("rate_limited", "is rate limited", "run fewer jobs at once", again=True)
        case ai.ModelAuthenticationError() if endpoint.key:
            return failure("unauthorized", "refused the key", f"check {endpoint.key_variable}")
        case ai.ModelAuthenticationError():
            advice = f"set the environment variable {endpoint.key_variable}"
            return failure("unauthorized", "needs a key", advice)
        # The second is llama.cpp's, which the library does not know.
        case (
            ai.ModelContextWindowExceededError()
            | ai.ModelAPIError(provider_error_type="exceed_context_size_error")
        ):
            return failure("too_long", "cannot take so long a request")
        case ai.ModelNotFoundError():
            return failure("rejected", "was not found", check_address)
        case ai.ModelAPIError() if status and "image" in detail.lower():
            advice = "if it reads only text, run `artemis config set model.vision false`"
            return failure("rejected", "refused a picture", advice)
        case ai.ModelTimeoutError():
            return failure("timeout", "timed out", again=True)
        case ai.ModelConnectionError():
            return failure("unavailable", "cannot be reached", again=True)
        case ai.ModelUnavailableError() | ai.ModelServerError():
            return failure("unavailable", "failed", again=True)
        case ai.ModelHTTPError() | ai.ModelRequestRejectedError() | ai.UserError():
            return failure("rejected", "refused the request")
    return failure("malformed", "gave no readable reply", check_address)


def _detail(error: Exception, endpoint: Endpoint) -> str:
    if isinstance(error, ai.ModelConnectionError):
        # The libraries say only "Connection error". A certificate's fault, say, is further down.
        while isinstance(cause := error.__cause__, Exception) and str(cause):
            error = cause
    body = error.body if isinstance(error, ai.ModelHTTPError) else None
    if isinstance(body, dict):
        body = body.get("error", body)
    if isinstance(body, dict):
        body = body.get("message", body)
    text = "" if isinstance(error, ai.ModelHTTPError) and not body else str(body or error)
    return " ".join(endpoint.without_key(text).split())[:_LONGEST_DETAIL]
