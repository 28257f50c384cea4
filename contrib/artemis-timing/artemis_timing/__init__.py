"""A report section that shows where a task's time went, tool by tool."""

from collections import defaultdict

from artemis_hookspecs import Section, Table, TaskRecord, hookimpl

_WORDS = {
    "en": ("Time by tool", "Tool", "Calls", "Seconds"),
    "zh": ("各工具耗时", "工具", "调用次数", "秒"),
}


@hookimpl
def artemis_report_sections(task: TaskRecord, language: str) -> list[Section]:
    seconds: defaultdict[str, list[float]] = defaultdict(list)
    for call in task.calls:
        if call.ended_at:
            took = (call.ended_at - call.started_at).total_seconds()
            seconds[f"{call.package}.{call.tool}"].append(took)
    slowest_first = sorted(seconds.items(), key=lambda item: -sum(item[1]))
    rows = [(tool, str(len(each)), f"{sum(each):.2f}") for tool, each in slowest_first]
    title, *headers = _WORDS.get(language, _WORDS["en"])
    return [Section("timing", title, [Table(headers, rows)])] if rows else []
