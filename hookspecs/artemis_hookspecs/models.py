"""Language models, as runners use them. A model asks for tools; it never runs one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

from attrs import field, frozen

from artemis_hookspecs.errors import ArtemisError

__all__ = [
    "Model",
    "ModelError",
    "ModelFailure",
    "ModelPicture",
    "ModelReply",
    "ModelTool",
    "ModelUsage",
    "ToolRequest",
]

ModelFailure = Literal[
    "rate_limited",
    "unavailable",
    "timeout",
    "unauthorized",
    "too_long",
    "rejected",
    "refused",
    "cut_off",
    "malformed",
    "abandoned",
]


@frozen
class ModelPicture:
    """A PNG, JPEG or WebP file's bytes, which the sender has already scaled."""

    data: bytes = field(repr=False)
    media_type: str = "image/png"


@frozen
class ModelTool:
    """A tool that the model may ask for. `parameters` is the JSON Schema of an object.

    Every provider takes a name of up to 64 ASCII letters, digits, `_` and `-`.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]


@frozen
class ToolRequest:
    """What the model asked for, unchecked: the tool may not exist, nor the arguments fit it."""

    name: str
    arguments: Mapping[str, Any]
    problem: str = ""
    """Why the arguments could not be read, which leaves them empty. Tell it to the model."""


@frozen
class ModelUsage:
    """Tokens as the provider counted them, or 0 where it did not say."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    """How many of the input tokens came from the provider's cache."""

    @property
    def total(self) -> int:
        return self.input_tokens + self.output_tokens


@frozen
class ModelReply:
    """A whole reply."""

    text: str = ""
    requests: Sequence[ToolRequest] = ()
    usage: ModelUsage = ModelUsage()
    attempts: int = 1
    """How many requests it took. None of the earlier ones gave a reply."""


class ModelError(ArtemisError):
    """There is no usable reply. The message is for the user and holds no key.

    - `rate_limited`, `unavailable`, `timeout`: still so after the retries.
    - `unauthorized`, `rejected`: the key, the model's name or the request is wrong.
    - `too_long`: the request does not fit the model's context. A shorter one may.
    - `refused`: the model, or its provider's filter, declined.
    - `cut_off`, `malformed`: the reply hit the output limit, or is unfinished or unreadable.
      None of its requests is returned. Asking again may help.
    - `abandoned`: the caller gave up.

    `usage` is what the failed reply cost.
    """

    def __init__(self, kind: ModelFailure, message: str, usage: ModelUsage | None = None) -> None:
        self.kind, self.usage = kind, usage or ModelUsage()
        super().__init__(message)


class Model(Protocol):
    """From `host.first(hooks.artemis_model, host, case)`, which gives None if none is set.

    It remembers nothing between questions, may be used from any thread and needs no closing.
    """

    @property
    def name(self) -> str:
        """For records and reports, such as `anthropic:claude-sonnet-5-6`."""

    @property
    def sees_pictures(self) -> bool:
        """If false, pictures are left out of what is sent, so it cannot have judged one."""

    def ask(
        self,
        instructions: str,
        parts: Sequence[str | ModelPicture],
        tools: Sequence[ModelTool] = (),
        *,
        timeout: float | None = None,
        abandon: Callable[[], bool] = lambda: False,
    ) -> ModelReply:
        """Get one reply, or raise `ModelError`. It may hold any number of requests, or none.

        `parts` is the whole question, in order, with all that it must know of earlier ones.
        Rate limits, server faults and lost connections are retried in here. `timeout` bounds
        all attempts together, in seconds. It gives up promptly once `abandon()` is true.
        """
