"""Tells the user whether the model is set up: `artemis doctor` and `artemis model check`."""

import io
import time
from argparse import ArgumentParser
from collections.abc import Iterator

from artemis_builtins.models.endpoints import find_endpoint, require_libraries
from artemis_hookspecs import (
    ArtemisError,
    Case,
    Diagnosis,
    HostAPI,
    InputError,
    Invocation,
    ModelError,
    ModelPicture,
    ModelTool,
    hooks,
)

_HOW_TO_SET = "`artemis config set model.name NAME`, such as anthropic:claude-sonnet-5-6"
_REPORT = ModelTool(
    "report",
    "Report the colour.",
    {"type": "object", "properties": {"colour": {"type": "string"}}, "required": ["colour"]},
)


def diagnose(host: HostAPI) -> Iterator[Diagnosis]:
    """Contacts nothing, as a question costs money."""
    try:
        require_libraries()
        endpoint = find_endpoint(host.settings)
    except ArtemisError as error:
        cause, _, remedy = str(error).partition("; ")
        yield Diagnosis("Model", False, cause, remedy[:1].upper() + remedy[1:])
        return
    if not endpoint:
        detail = "none is set; prompts need one, and `steps` do not"
        yield Diagnosis("Model", False, detail, f"Run {_HOW_TO_SET}")
        return
    key = f"key from {endpoint.key_variable}" if endpoint.key else "no key"
    detail = f"{endpoint.name} at {endpoint.url}, {key}; try it with `artemis model check`"
    yield Diagnosis("Model", True, detail)


def check_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", dest="name", metavar="NAME", help="in place of model.name")
    parser.add_argument("--model-url", dest="url", metavar="URL", help="in place of model.url")


def check(invocation: Invocation) -> int:
    given = {key: getattr(invocation.args, key) for key in ("name", "url")}
    settings = {f"model.{key}": value for key, value in given.items() if value is not None}
    host = invocation.open_host(invocation.home, settings=settings)
    model = host.first(hooks.artemis_model, host, Case("model-check", "Model check"))
    if model is None:
        raise InputError(f"no model is set; run {_HOW_TO_SET}")
    shown = _green_picture() if model.sees_pictures else "The colour is green."
    question: list[str | ModelPicture]
    question = ["Report this colour, as one English word, with the tool.", shown]
    started, tokens, problem = time.monotonic(), 0, ""
    try:
        reply = model.ask("Answer only by calling a tool.", question, [_REPORT])
    except ModelError as error:
        problem = str(error)
    else:
        tokens = reply.usage.total
        answers = [each.arguments.get("colour") for each in reply.requests if each.name == "report"]
        if not answers:
            problem = f"{model.name} replied but called no tool, so it cannot run cases"
        elif "green" not in str(answers[0]).lower():
            problem = f"{model.name} took green for {answers[0]!r}" + (
                "; if it reads only text, set model.vision to false" * model.sees_pictures
            )
    seconds = round(time.monotonic() - started, 1)
    able = "calls tools and sees pictures" if model.sees_pictures else "calls tools"
    invocation.show(
        {"model": model.name, "problem": problem or None, "tokens": tokens, "seconds": seconds},
        problem or f"{model.name} {able} ({tokens} tokens, {seconds} s)",
    )
    return int(bool(problem))


def _green_picture() -> ModelPicture:
    from PIL import Image

    Image.new("RGB", (64, 64), "green").save(data := io.BytesIO(), "PNG")
    return ModelPicture(data.getvalue())
