"""A question as pydantic-ai's request, and its response as the contract's reply."""

import json

from pydantic_ai import messages as ai
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from artemis_builtins.models.endpoints import Endpoint
from artemis_builtins.models.retrying import Question
from artemis_hookspecs import ModelError, ModelReply, ModelUsage, ToolRequest

# How compatible servers say that a reply is whole, besides the words that the library knows.
_WHOLE = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_call", "tool_use")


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


def to_request(question: Question) -> ai.ModelRequest:
    texts = [part for part in question.parts if isinstance(part, str)]
    # Servers of text-only models often take no list of parts.
    if len(texts) == len(question.parts):
        return ai.ModelRequest.user_text_prompt("\n\n".join(texts) or "(no text)")
    content: list[ai.UserContent] = [
        part if isinstance(part, str) else ai.BinaryContent(part.data, media_type=part.media_type)
        for part in question.parts
        if part
    ]
    return ai.ModelRequest([ai.UserPromptPart(content)])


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
        # The library has no name for endings such as `abort`, yet hands on the part that came.
        case None if str(why).lower() not in _WHOLE:
            raise ModelError("malformed", f"{model} did not finish its reply{said}", usage)
    requests = tuple(_request(call, endpoint) for call in response.tool_calls)
    return ModelReply(endpoint.without_key(response.text or ""), requests, usage)


def _request(call: ai.ToolCallPart, endpoint: Endpoint) -> ToolRequest:
    name = endpoint.without_key(call.tool_name)
    try:
        arguments = call.args_as_dict(raise_if_invalid=True)
        text = json.dumps(arguments, allow_nan=False, ensure_ascii=False)
        # Encoding refuses half a surrogate pair, which only some providers' parsers do.
        return ToolRequest(name, json.loads(endpoint.without_key(text).encode()))
    except (ValueError, AssertionError) as error:
        problem = f"the arguments are not a JSON object ({error})"
        return ToolRequest(name, {}, endpoint.without_key(problem))
