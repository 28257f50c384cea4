"""A sheet's own columns, such as module and priority, in reports."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from artemis_builtins.batch.columns import label_names
from artemis_hookspecs import STANDINGS, HostAPI, Label, Messages, Section, Table, Task, TaskColumn

_MOST_GROUPS = 30


def columns(host: HostAPI, tasks: Sequence[Task], language: str) -> list[TaskColumn]:
    _ = host.get(Messages).translations(language).gettext
    return [TaskColumn(_("Labels"), name, values) for name, values in _values(host, tasks).items()]


def breakdowns(host: HostAPI, tasks: Sequence[Task], language: str) -> Iterator[Section]:
    """Results for each value of a label that groups cases, which a column of remarks does not."""
    messages = host.get(Messages)
    _ = messages.translations(language).gettext
    keys = [key for key in STANDINGS if any(task.standing == key for task in tasks)]
    for number, (name, values) in enumerate(_values(host, tasks).items(), 1):
        groups: dict[str, Counter[str]] = defaultdict(Counter)
        for task in tasks:
            groups[values.get(task.id, "—")][task.standing] += 1
        if 2 * len(values) < len(tasks) or not 1 < len(groups) <= min(_MOST_GROUPS, len(tasks) - 1):
            continue
        headers = [name, _("Tasks"), *(messages.label("count", key, language) for key in keys)]
        rows: list[list[str | Label]] = [
            [value, str(counts.total()), *(_count(counts, key) for key in keys)]
            for value, counts in groups.items()
        ]
        title = _("Results by {label}").format(label=name)
        yield Section(f"by-label-{number}", title, [Table(headers, rows)])


def _count(counts: Counter[str], key: str) -> Label:
    return Label(str(counts[key]), STANDINGS[key] if counts[key] else "muted")


def _values(host: HostAPI, tasks: Sequence[Task]) -> dict[str, dict[str, str]]:
    """For each label that is in use, its value by task id."""
    found: dict[str, dict[str, str]] = {name: {} for name in label_names(host)}
    for task in tasks if found else ():
        for name, value in host.tasks.get(task.id, limit=0).case.labels.items():
            if name in found:
                found[name][task.id] = value
    return {name: values for name, values in found.items() if values}
