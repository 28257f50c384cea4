"""The console's sheet pages, and the API behind them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from attrs import evolve
from starlette.responses import Response
from starlette.routing import BaseRoute

from artemis_builtins.batch import writing
from artemis_builtins.batch.columns import Layout
from artemis_builtins.batch.converting import SheetConversion, convert
from artemis_builtins.batch.importing import SheetCheck, check
from artemis_builtins.batch.mapping import Choice
from artemis_builtins.batch.remarks import Translate, refuse
from artemis_builtins.batch.synonyms import FIELDS
from artemis_hookspecs import (
    ApiCall,
    Console,
    HostAPI,
    Messages,
    Operation,
    Page,
)

_HERE = Path(__file__).parent
_RECORDING = "recording.enabled"


def _record(properties: Mapping[str, Any], required: Sequence[str] = ()) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(required),
        "additionalProperties": False,
    }


def _bodies() -> tuple[dict[str, Any], dict[str, Any]]:
    upload = {
        "filename": {"type": "string", "minLength": 1, "maxLength": 200},
        "content": {"type": "string", "contentEncoding": "base64"},
        "encoding": {"enum": ["base64"]},
    }
    column = {
        "type": ["string", "integer"],
        "description": "A header, a letter or a position from 1. An empty string means none.",
    }
    choice = {
        "sheet": {"type": "string", "description": "Left out: each sheet that has cases."},
        "header_row": {"type": "integer", "minimum": 0, "maximum": 1_048_576},
        "columns": _record(dict.fromkeys(FIELDS, column)),
    }
    choices = {"type": "array", "items": _record(choice), "maxItems": 1000}
    required = ("filename", "content")
    return _record(upload, required), _record({**upload, "sheets": choices}, required)


def routes(host: HostAPI, suffixes: Sequence[str]) -> list[BaseRoute]:
    console = host.get(Console)

    def page(template: str) -> Callable[[Page], str]:
        folder = _HERE / "templates"
        return lambda page: page.render(
            folder / template,
            folder=str(folder),
            layout=Layout.of(host),
            suffixes=suffixes,
            recording=_recording(host),
        )

    return [
        console.static("batch", _HERE / "static"),
        console.page("/sheets", page("import.html"), "operator"),
        console.page("/sheets/convert", page("convert.html"), "operator"),
        *(console.api(evolve(it, role="operator")) for it in _operations(host)),
    ]


def _recording(host: HostAPI) -> bool | None:
    """Whether tasks are recorded by default, or None if no plugin can record."""
    declared = any(setting.key == _RECORDING for setting in host.settings.declared())
    return bool(host.settings.get(_RECORDING)) if declared else None


def _operations(host: HostAPI) -> list[Operation]:
    messages = host.get(Messages)

    def language(call: ApiCall) -> str:
        return str(call.query.get("language") or messages.choose())

    def translator(call: ApiCall) -> Translate:
        return messages.translations(language(call)).gettext

    def template(call: ApiCall) -> Response:
        _ = translator(call)
        return _download(writing.workbook(host, language(call)), _("case-template") + ".xlsx")

    def checked(call: ApiCall) -> SheetCheck:
        found = check(host, call.body["filename"], call.decoded("content"), translator(call))
        # What the script's reader and the runners found is raised in English.
        said = partial(messages.sentence, language=language(call), kind="problem")
        return evolve(found, errors=[evolve(it, message=said(it.message)) for it in found.errors])

    def conversion(call: ApiCall) -> SheetConversion:
        choices = list(map(_choice, call.body.get("sheets", [{}])))
        return convert(
            host, call.body["filename"], call.decoded("content"), choices, translator(call)
        )

    def converted(call: ApiCall) -> Response:
        result, name = conversion(call), call.body["filename"]
        refuse(name, result.errors)
        content = writing.workbook(host, language(call), result.cases)
        return _download(content, f"{PurePath(name).stem}-artemis.xlsx")

    query = {"language": {"enum": list(messages.languages())}}
    upload, to_convert = _bodies()
    return [
        Operation(
            "GET",
            "/api/sheets/template",
            "Download a blank case sheet",
            template,
            bytes,
            query=query,
        ),
        Operation(
            "POST",
            "/api/sheets/check",
            "List a sheet's cases or its mistakes, storing nothing",
            checked,
            SheetCheck,
            query=query,
            body=upload,
        ),
        Operation(
            "POST",
            "/api/sheets/conversion",
            "Show how another tool's sheet would be converted",
            conversion,
            SheetConversion,
            query=query,
            body=to_convert,
        ),
        Operation(
            "POST",
            "/api/sheets/converted",
            "Download another tool's sheet in the template's layout",
            converted,
            bytes,
            query=query,
            body=to_convert,
        ),
    ]


def _choice(given: Mapping[str, Any]) -> Choice:
    # JSON Schema counts 2.0 as an integer.
    row, columns = given.get("header_row"), given.get("columns", {})
    whole = {name: at if isinstance(at, str) else int(at) for name, at in columns.items()}
    return Choice(given.get("sheet"), None if row is None else int(row), whole)


def _download(content: bytes, name: str) -> Response:
    disposition = f"attachment; filename*=utf-8''{quote(name, safe='')}"
    return Response(content, 200, {"content-disposition": disposition}, writing.MEDIA_TYPE)
