"""Review fields in reports."""

from collections import Counter
from collections.abc import Sequence

from artemis_builtins.workspace.reviews import NAMESPACE, Reviews
from artemis_hookspecs import (
    Facts,
    HostAPI,
    Messages,
    Missing,
    Records,
    Review,
    Section,
    Task,
    TaskColumn,
)


def section_id(extension: Review) -> str:
    return f"review-{extension.plugin_id}"


def review_sections(reviews: Reviews, task_id: str) -> list[Section]:
    return [
        Section(section_id(extension), extension.name, [Facts(facts)])
        for extension in reviews.read(task_id)
        if (facts := _reported(reviews, extension))
    ]


def hidden_reviews(host: HostAPI, task_id: str, language: str) -> list[Section]:
    """Owns up to saved reviews whose package is enabled, but is damaged or gone."""
    if not (saved := host.get(Records).get(NAMESPACE, task_id)):
        return []
    unusable = {fault.id for fault in host.packages.faults() if fault.enabled}
    if not (hidden := sorted(unusable.intersection(saved))):
        return []
    _ = host.get(Messages).translations(language).gettext
    text = _("A review is saved for {package}, but that package is missing or damaged.")
    blocks = [Missing(text.format(package=name)) for name in hidden]
    return [Section("hidden-reviews", _("Reviews not shown"), blocks)]


def review_columns(reviews: Reviews, tasks: Sequence[Task]) -> list[TaskColumn]:
    columns: dict[tuple[str, str, str], dict[str, str]] = {}
    for task, extensions in zip(tasks, reviews.reviews(it.id for it in tasks), strict=True):
        for extension in extensions:
            for label, value in _reported(reviews, extension).items():
                columns.setdefault((extension.plugin_id, extension.name, label), {})[task.id] = (
                    value
                )
    return [TaskColumn(name, label, values) for (_id, name, label), values in columns.items()]


def _reported(reviews: Reviews, extension: Review) -> dict[str, str]:
    fields = [field for field in extension.workspace.fields if field.report]
    uses = Counter(field.label for field in fields)
    facts = {}
    for field in fields:
        label = field.label if uses[field.label] == 1 else f"{field.label} ({field.id})"
        facts[label] = reviews.formatted(field, extension.values[field.id])
    return facts
