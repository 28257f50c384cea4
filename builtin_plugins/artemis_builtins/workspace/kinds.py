"""The built-in kinds of panel and field."""

from collections.abc import Iterator

from artemis_hookspecs import (
    Block,
    Diagnosis,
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
    WorkspaceDeclaration,
    hooks,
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


def lacking_kinds(host: HostAPI) -> Iterator[Diagnosis]:
    """The kinds that enabled packages use and no loaded extension provides."""
    fields = {each.value.name for each in host.collect(hooks.artemis_field_kinds)}
    panels = {each.value.name for each in host.collect(hooks.artemis_panel_kinds)}
    for package in host.packages.enabled():
        declared = package.manifest.workspace or WorkspaceDeclaration()
        lacking = {f"field kind '{it.kind}'" for it in declared.fields if it.kind not in fields}
        lacking |= {f"panel kind '{it.kind}'" for it in declared.panels if it.kind not in panels}
        for kind in sorted(lacking):
            yield Diagnosis(
                "Reviews",
                False,
                f"{package.id} uses the {kind}, which no loaded extension provides",
                f"Bring that extension back, or run `artemis plugin disable {package.id}`",
                required=True,
            )
