"""What a tool of this server is made of."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from attrs import field, frozen

from artemis_hookspecs import Evidence, HostAPI, InputError, Task

Schema = dict[str, Any]


class Request(Protocol):
    @property
    def host(self) -> HostAPI: ...

    def report(self, progress: str) -> None:
        """Tell the client how things stand. It raises once the client has stopped waiting."""


@frozen
class Answer:
    data: Mapping[str, Any]
    pictures: Sequence[Evidence] = ()


@frozen
class Tool:
    """`function` gets the request and the checked arguments. Its docstring is the description."""

    function: Callable[..., Answer]
    required: Mapping[str, Schema] = field(factory=dict)
    optional: Mapping[str, Schema] = field(factory=dict)
    reads_only: bool = True

    @property
    def schema(self) -> dict[str, Any]:
        return {
            "type": "object",
            "properties": {**self.required, **self.optional},
            "required": list(self.required),
            "additionalProperties": False,
        }


def text(about: str, longest: int = 200) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": longest, "description": about}


def whole(about: str, least: int = 0, most: int = 10**9) -> Schema:
    return {"type": "integer", "minimum": least, "maximum": most, "description": about}


PATH = text("An absolute path", 4096) | {"pattern": r"^[^\x00]*$"}
TASK_OR_BATCH = text("A task's or batch's id, or the start of one")


def find_task(host: HostAPI, prefix: str) -> Task:
    if not isinstance(found := host.tasks.find(prefix), Task):
        raise InputError(f"{found.id} is a batch; `list_tasks` with batch_id gives its tasks")
    return found
