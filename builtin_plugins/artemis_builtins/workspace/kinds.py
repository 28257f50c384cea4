"""The built-in kinds of panel and field."""

from artemis_hookspecs import (
    Block,
    Field,
    FieldKind,
    HostAPI,
    Messages,
    Missing,
    OriginalCase,
    Panel,
    PanelKind,
    TaskRecord,
    Text,
)

FORM = "form"


def _initial_prompt(host: HostAPI, task: TaskRecord, language: str) -> list[Block]:
    _ = host.get(Messages).translations(language).gettext
    prompt = task.case.prompt
    return [Text(prompt, "markdown") if prompt.strip() else Missing(_("This task has no prompt."))]


def _original_case(host: HostAPI, task: TaskRecord, language: str) -> list[Block]:
    _ = host.get(Messages).translations(language).gettext
    case = task.case.original or OriginalCase()
    blocks: list[Block] = []
    for heading, text in (
        (_("Preconditions"), case.preconditions),
        (_("Test steps"), case.steps),
        (_("Expected result"), case.expected),
    ):
        blocks.append(Text(heading, "heading"))
        blocks.append(Text(text) if text.strip() else Missing(_("Not given in the original case.")))
    return blocks


def _case_heading(_panel: Panel, task: TaskRecord) -> str:
    return f"{task.case_id} {task.title}"


def _check_choice(field: Field, value: str) -> str | None:
    return None if value in field.options else f"must be one of: {', '.join(field.options)}"


PANEL_KINDS = (
    PanelKind("initial_prompt", _initial_prompt, reads_steps=False),
    PanelKind("original_case", _original_case, heading=_case_heading, reads_steps=False),
    PanelKind(FORM, lambda _host, _task, _language: (), reads_steps=False),
)
FIELD_KINDS = (FieldKind("choice", _check_choice), FieldKind("text", lambda _field, _value: None))
