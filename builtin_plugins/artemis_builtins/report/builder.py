"""The `Reports` service."""

from collections import Counter
from collections.abc import Sequence

from attrs import evolve, fields

from artemis_builtins.report.cleaning import Cleaner
from artemis_builtins.report.summary import batch_summary, task_summary
from artemis_builtins.report.task import TaskSections
from artemis_builtins.report.wording import STANDINGS, Wording, standing
from artemis_hookspecs import (
    Batch,
    HostAPI,
    Messages,
    PluginError,
    Report,
    Section,
    Task,
    TaskFilter,
    TaskRecord,
    TaskReport,
    hooks,
)


class ReportBuilder:
    def __init__(self, host: HostAPI) -> None:
        self._host = host

    def build(self, task_or_batch_id: str, language: str | None = None) -> Report:
        words = Wording(self._host.get(Messages), language)
        subject = self._host.tasks.find(task_or_batch_id)
        if isinstance(subject, Batch):
            return self._of_batch(subject, words)
        return self._of_task(self._host.tasks.get(subject.id), words)

    def contributed(self, task: TaskRecord, language: str | None = None) -> Sequence[Section]:
        return self._contributed(task, Wording(self._host.get(Messages), language))

    def _of_task(self, task: TaskRecord, words: Wording) -> Report:
        clean = Cleaner(words)
        return Report(
            title=clean.text(words.case_title(task)),
            language=words.language,
            batch=None,
            summary=[clean.section(section) for section in task_summary(task, words)],
            tasks=lambda: [self._chapter(task, words)],
            translations=words.translations,
        )

    def _of_batch(self, batch: Batch, words: Wording) -> Report:
        clean, urgency = Cleaner(words), list(STANDINGS)
        submitted = self._host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True)
        tasks = sorted(submitted, key=lambda task: urgency.index(standing(task)))
        # Counted from the same read as the table, so that they agree while the batch runs.
        counts = dict(Counter(map(standing, tasks)))
        batch = evolve(batch, title=clean.text(batch.title), counts=counts)
        return Report(
            title=batch.title or words.gettext("Batch {id}").format(id=batch.id),
            language=words.language,
            batch=batch,
            summary=[clean.section(section) for section in batch_summary(batch, tasks, words)],
            tasks=lambda: (self._chapter(self._host.tasks.get(task.id), words) for task in tasks),
            translations=words.translations,
        )

    def _chapter(self, record: TaskRecord, words: Wording) -> TaskReport:
        clean = Cleaner(words)
        own = [clean.section(section) for section in TaskSections(record, words)]
        values = {field.name: getattr(record, field.name) for field in fields(Task)}
        for name in ("case_id", "title", "reason", "mode"):
            values[name] = clean.text(values[name])
        return TaskReport(
            task=Task(**values),
            sections=[*own, *self._contributed(record, words)],
            title=clean.text(words.case_title(record)),
            standing=words.standing(record),
        )

    def _contributed(self, task: TaskRecord, words: Wording) -> list[Section]:
        host, clean = self._host, Cleaner(words)
        sections = []
        for offered in host.collect(
            hooks.artemis_report_sections, host=host, task=task, language=words.language
        ):
            try:
                sections.append(clean.section(offered.value))
            except Exception as error:
                problem = f"its report section cannot be drawn: {error}"
                raise PluginError(offered.plugin, problem) from error
        return sections
