"""Review fields in reports."""

from collections import Counter

from artemis_builtins.workspace.reviews import Extension, Reviews
from artemis_hookspecs import Facts, Section


def section_id(extension: Extension) -> str:
    return f"review-{extension.plugin_id}"


def review_sections(reviews: Reviews, task_id: str) -> list[Section]:
    return [
        Section(section_id(extension), extension.name, [Facts(facts)])
        for extension in reviews.read(task_id)
        if (facts := _reported(reviews, extension))
    ]


def _reported(reviews: Reviews, extension: Extension) -> dict[str, str]:
    fields = [field for field in extension.workspace.fields if field.report]
    uses = Counter(field.label for field in fields)
    facts = {}
    for field in fields:
        value, kind = extension.values[field.id], reviews.field_kinds.get(field.kind)
        label = field.label if uses[field.label] == 1 else f"{field.label} ({field.id})"
        facts[label] = kind.format(field, value) if value and kind else value
    return facts
