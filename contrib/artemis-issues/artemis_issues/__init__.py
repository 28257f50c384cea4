"""A review field for a bug tracker's keys, and a panel of those filed for the same case before."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from artemis_hookspecs import (
    Block,
    Field,
    FieldKind,
    HostAPI,
    Label,
    Messages,
    Missing,
    PanelKind,
    Setting,
    Table,
    Task,
    TaskFilter,
    TaskRecord,
    Text,
    Workspace,
    hookimpl,
)

KIND = "issue_keys"
RUNS_SEARCHED = 200
RUNS_SHOWN = 5

_KEY = re.compile(r"[A-Z][A-Z0-9]*-[0-9]+|#[0-9]+")


@hookimpl
def artemis_packages() -> list[Path]:
    return [Path(__file__).with_name("package")]


@hookimpl
def artemis_catalogs() -> list[Path]:
    return [Path(__file__).with_name("locale")]


@hookimpl
def artemis_settings() -> list[Setting]:
    def check(address: str) -> str | None:
        fits = not address or re.fullmatch(r"https?://[^\s<>]*\{key\}[^\s<>]*", address)
        return None if fits else "an address such as https://tracker.example/browse/{key}"

    return [Setting("issues.url", "", "An issue's address, with {key} in it", check=check)]


@hookimpl
def artemis_field_kinds() -> list[FieldKind]:
    return [FieldKind(KIND, _problem, _listed, example="SHOP-123, #45")]


@hookimpl
def artemis_panel_kinds() -> list[PanelKind]:
    return [PanelKind("known_issues", _known_issues, reads_steps=False)]


def _keys(value: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\s,;，；、]+", value.upper())))


def _problem(_field: Field, value: str) -> str | None:
    wrong = next((key for key in _keys(value) if not _KEY.fullmatch(key)), None)
    return wrong and f"'{wrong[:40]}' is no issue key, such as SHOP-123 or #45"


def _listed(_field: Field, value: str) -> str:
    return ", ".join(_keys(value))


def _known_issues(host: HostAPI, task: TaskRecord, language: str) -> list[Block]:
    messages = host.get(Messages)
    _ = messages.translations(language).gettext
    blocks: list[Block] = []
    for key, runs in _filed(host, task).items():
        rows = [
            (
                Label(f"{run.created_at.astimezone():%Y-%m-%d %H:%M}", task_id=run.id),
                messages.label("verdict", run.conclusion, language),
            )
            for run in runs[:RUNS_SHOWN]
        ]
        count = _("runs: {count}").format(count=len(runs))
        blocks.append(Text(f"**{_link(host, key)}** · {count}", "markdown"))
        blocks.append(Table((_("Submitted at"), _("Concluded as")), rows, (3, 2)))
    return blocks or [Missing(_("No other run of this case has an issue."), usual=True)]


def _filed(host: HostAPI, task: TaskRecord) -> dict[str, list[Task]]:
    """The case's other runs, newest first, by the keys in any package's fields of our kind."""
    found = host.tasks.list(TaskFilter(case_id=task.case_id), limit=RUNS_SEARCHED)
    runs = [run for run in found if run.id != task.id]
    filed = defaultdict(list)
    for run, reviews in zip(runs, host.get(Workspace).reviews(r.id for r in runs), strict=True):
        values = (r.values[f.id] for r in reviews for f in r.workspace.fields if f.kind == KIND)
        # A field that was once free text may hold anything.
        for key in filter(_KEY.fullmatch, _keys(" ".join(values))):
            filed[key].append(run)
    return filed


def _link(host: HostAPI, key: str) -> str:
    address = host.settings.get("issues.url").replace("{key}", quote(key.removeprefix("#")))
    return f"[{key}](<{address}>)" if address else key
