"""Each provider's replies and errors, in the form that its API reference gives."""

import json

from tests.support.scripted_model import Raw

NOW = {"Retry-After": "0"}


class Chat:
    """An OpenAI-compatible server."""

    name, path, key_variable = "qwen2.5:7b", "/v1/chat/completions", "ARTEMIS_MODEL_KEY"
    url_variable, base, key_header = "ARTEMIS_MODEL_URL", "/v1", "Authorization"

    def reply(self, text="", calls=(), ending="whole"):
        message = {"role": "assistant", "content": text}
        message["tool_calls"] = [
            {
                "id": f"call_{n}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for n, (name, arguments) in enumerate(calls)
        ]
        message["reasoning_content"] = "SIGNED00"
        finish = {"whole": "stop", "cut_off": "length", "refused": "content_filter"}
        finish = finish.get(ending, ending)
        usage = {"prompt_tokens": 30, "completion_tokens": 7, "total_tokens": 37}
        usage["prompt_tokens_details"] = {"cached_tokens": 20}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        body = {"id": "r", "object": "chat.completion", "created": 1, "model": "m"}
        return Raw(200, body | {"choices": [choice], "usage": usage})

    def error(self, meaning, message="scripted failure"):
        status, code = {
            "rate": (429, "rate_limit_exceeded"),
            "quota": (429, "insufficient_quota"),
            "overloaded": (503, None),
            "fault": (500, None),
            "key": (401, "invalid_api_key"),
            "name": (404, "model_not_found"),
            "long": (400, "context_length_exceeded"),
            "request": (400, None),
        }[meaning]
        return Raw(status, {"error": {"message": message, "type": code, "code": code}}, NOW)

    def limit(self, body):
        return body["max_tokens"]


class OpenAI(Chat):
    name, path, key_variable = "openai:gpt-5.4", "/v1/responses", "OPENAI_API_KEY"
    url_variable = "OPENAI_BASE_URL"

    def reply(self, text="", calls=(), ending="whole"):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        if ending == "refused":
            content = [{"type": "refusal", "refusal": "I cannot help with that"}]
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SIGNED00"},
            {"type": "message", "id": "msg_1", "role": "assistant", "content": content},
        ]
        output += [
            {"type": "function_call", "id": f"fc_{n}", "call_id": f"call_{n}", "name": name}
            | {"arguments": json.dumps(arguments)}
            for n, (name, arguments) in enumerate(calls)
        ]
        usage = {"input_tokens": 30, "output_tokens": 7, "total_tokens": 37}
        usage["input_tokens_details"] = {"cached_tokens": 20}
        usage["output_tokens_details"] = {"reasoning_tokens": 0}
        body = {"id": "resp_1", "object": "response", "created_at": 1, "model": "gpt-5.4"}
        body |= {"status": "completed", "output": output, "usage": usage}
        if ending not in ("whole", "refused"):
            reason = "max_output_tokens" if ending == "cut_off" else ending
            body |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        return Raw(200, body)

    def limit(self, body):
        return body["max_output_tokens"]


class Anthropic:
    name, path, key_variable = "anthropic:claude-sonnet-5-6", "/v1/messages", "ANTHROPIC_API_KEY"
    url_variable, base, key_header = "ANTHROPIC_BASE_URL", "", "Authorization"

    def reply(self, text="", calls=(), ending="whole"):
        content = [{"type": "thinking", "thinking": "Hm.", "signature": "SIGNED00"}]
        content += [{"type": "text", "text": text}] * bool(text)
        content += [
            {"type": "tool_use", "id": f"toolu_{n}", "name": name, "input": arguments}
            for n, (name, arguments) in enumerate(calls)
        ]
        stop = {"whole": "end_turn", "cut_off": "max_tokens", "refused": "refusal"}
        stop = stop.get(ending, ending)
        usage = {"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 7}
        body = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-5-6"}
        return Raw(200, body | {"content": content, "stop_reason": stop, "usage": usage})

    def error(self, meaning, message="scripted failure"):
        status, kind = {
            "rate": (429, "rate_limit_error"),
            "quota": (402, "billing_error"),
            "overloaded": (529, "overloaded_error"),
            "fault": (500, "api_error"),
            "key": (401, "authentication_error"),
            "name": (404, "not_found_error"),
            "long": (400, "invalid_request_error"),
            "request": (400, "invalid_request_error"),
        }[meaning]
        if meaning == "long":
            message = "prompt is too long: 250000 tokens > 200000 maximum"
        return Raw(status, {"type": "error", "error": {"type": kind, "message": message}}, NOW)

    def limit(self, body):
        return body["max_tokens"]


class Gemini:
    name, key_variable = "gemini:gemini-3.5-flash-lite", "GEMINI_API_KEY"
    path = "/v1beta/models/gemini-3.5-flash-lite:generateContent"
    url_variable, base, key_header = "GOOGLE_GEMINI_BASE_URL", "", "x-goog-api-key"

    def reply(self, text="", calls=(), ending="whole"):
        parts = [{"text": text}] * bool(text)
        parts += [
            {"functionCall": {"name": name, "args": arguments}, "thoughtSignature": "SIGNED00"}
            for name, arguments in calls
        ]
        finish = {"whole": "STOP", "cut_off": "MAX_TOKENS", "refused": "SAFETY"}.get(ending, ending)
        usage = {"promptTokenCount": 30, "cachedContentTokenCount": 20, "candidatesTokenCount": 7}
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": finish}
        return Raw(200, {"candidates": [candidate], "usageMetadata": usage})

    def error(self, meaning, message="scripted failure"):
        code, status = {
            "rate": (429, "RESOURCE_EXHAUSTED"),
            "quota": (429, "RESOURCE_EXHAUSTED"),
            "overloaded": (503, "UNAVAILABLE"),
            "fault": (500, "INTERNAL"),
            "key": (400, "INVALID_ARGUMENT"),
            "name": (404, "NOT_FOUND"),
            "long": (400, "INVALID_ARGUMENT"),
            "request": (400, "INVALID_ARGUMENT"),
        }[meaning]
        rpc = "type.googleapis.com/google.rpc"
        details = [{"@type": f"{rpc}.RetryInfo", "retryDelay": "0s"}]
        if meaning == "quota":
            daily = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
            details.append({"@type": f"{rpc}.QuotaFailure", "violations": [daily]})
        if meaning == "key":
            message = "API key not valid. Please pass a valid API key."
            details = [{"@type": f"{rpc}.ErrorInfo", "reason": "API_KEY_INVALID"}]
        if meaning == "long":
            message = (
                "The input token count (2000000) exceeds the maximum number of tokens allowed "
                "(1048576)."
            )
        error = {"code": code, "message": message, "status": status, "details": details}
        return Raw(code, {"error": error}, {})

    def limit(self, body):
        return body["generationConfig"]["maxOutputTokens"]


DIALECTS = [Chat(), OpenAI(), Anthropic(), Gemini()]
