"""The contract's messages as pydantic-ai's, and its responses as the contract's replies."""

import json
from collections.abc import Iterator

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from artemis_builtins.models.endpoints import Endpoint
from artemis_builtins.models.retrying import Question
from artemis_hookspecs import (
    ModelError,
    ModelReply,
    ModelUsage,
    ToolAnswer,
    ToolRequest,
    UserMessage,
)


def to_parameters(question: Question) -> ModelRequestParameters:
    # Strict mode takes only part of JSON Schema, and packages declare what they like.
    tools = [
        ToolDefinition(
            name=tool.name,
            description=tool.description,
            parameters_json_schema=dict(tool.parameters),
            strict=False,
        )
        for tool in question.tools
    ]
    instructions = [ai.InstructionPart(question.instructions)] if question.instructions else None
    return ModelRequestParameters(function_tools=tools, instruction_parts=instructions)


def to_history(question: Question) -> list[ai.ModelMessage]:
    history: list[ai.ModelMessage] = []
    for message in question.messages:
        if isinstance(message, ModelReply):
            history.append(_response(message))
            continue
        part: ai.ModelRequestPart
        if isinstance(message, ToolAnswer):
            part = ai.ToolReturnPart(message.request.name, message.text, message.request.id)
        else:
            part = ai.UserPromptPart(_content(message, question.with_pictures))
        if history and isinstance(last := history[-1], ai.ModelRequest):
            last.parts = [*last.parts, part]
        else:
            history.append(ai.ModelRequest([part]))
    return history


def _content(message: UserMessage, with_pictures: bool) -> str | list[ai.UserContent]:
    texts = [part for part in message.parts if isinstance(part, str)]
    # Servers of text-only models often take no list of parts.
    if not with_pictures or len(texts) == len(message.parts):
        return "\n\n".join(texts) or "(no text)"
    return [
        part if isinstance(part, str) else ai.BinaryContent(part.data, media_type=part.media_type)
        for part in message.parts
        if part
    ]


def _response(reply: ModelReply) -> ai.ModelResponse:
    if isinstance(reply.native, ai.ModelResponse):
        return reply.native

    def parts() -> Iterator[ai.ModelResponsePart]:
        if reply.text:
            yield ai.TextPart(reply.text)
        for each in reply.requests:
            yield ai.ToolCallPart(each.name, dict(each.arguments), each.id)

    return ai.ModelResponse(list(parts()))


def to_reply(response: ai.ModelResponse, endpoint: Endpoint) -> ModelReply:
    used = response.usage
    usage = ModelUsage(used.input_tokens, used.output_tokens, used.cache_read_tokens)
    details = response.provider_details or {}
    why = details.get("refusal") or details.get("block_reason") or details.get("finish_reason")
    said = f": {endpoint.without_key(str(why))[:300]}" if why else ""
    model = f"the model {endpoint.name}"
    match response.finish_reason:
        case "content_filter":
            raise ModelError("refused", f"{model} declined to answer{said}", usage)
        case "length":
            advice = "raise model.max_tokens, or the server's context size"
            raise ModelError("cut_off", f"the reply of {model} was cut off; {advice}", usage)
        case "error":
            raise ModelError("malformed", f"{model} could not form its reply{said}", usage)
        case None if not response.parts:
            raise ModelError("malformed", f"{model} sent an empty reply{said}", usage)
    requests = tuple(_request(call, endpoint) for call in response.tool_calls)
    return ModelReply(endpoint.without_key(response.text or ""), requests, usage, native=response)


def _request(call: ai.ToolCallPart, endpoint: Endpoint) -> ToolRequest:
    name = endpoint.without_key(call.tool_name)
    try:
        text = json.dumps(call.args_as_dict(raise_if_invalid=True), allow_nan=False)
        return ToolRequest(call.tool_call_id, name, json.loads(endpoint.without_key(text)))
    except (ValueError, AssertionError) as error:
        problem = f"the arguments are not a JSON object ({error})"
        return ToolRequest(call.tool_call_id, name, {}, problem)
