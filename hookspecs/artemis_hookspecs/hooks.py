"""Every hook. Implement one with `@hookimpl`, naming only the arguments that you need.

Implementations are plain functions: neither `async` nor wrappers. They run in the order of their
plugins' names, which `tryfirst` and `trylast` override. A *first-result* hook stops at the first
answer that is not None. Contributions with the same name are an error that names both plugins.
"""

# mypy: disable-error-code="empty-body"

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from artemis_hookspecs.blocks import Section
from artemis_hookspecs.cases import Case, CaseReader
from artemis_hookspecs.conformance import ConformanceCheck
from artemis_hookspecs.errors import Problem
from artemis_hookspecs.execution import Scheduler
from artemis_hookspecs.exporting import ReportFormat
from artemis_hookspecs.extending import Command, Diagnosis, Service, Setting
from artemis_hookspecs.importing import ResultReader
from artemis_hookspecs.manifest import Manifest, Package
from artemis_hookspecs.models import Model
from artemis_hookspecs.receipts import Attachment
from artemis_hookspecs.recording import FrameSource, Recording
from artemis_hookspecs.records import Batch, Call, Event, Gap, Segment, Source, Task, TaskRecord
from artemis_hookspecs.report import TaskColumn
from artemis_hookspecs.running import Refusal, Resource, Run, Runner, ToolSession
from artemis_hookspecs.services import HostAPI
from artemis_hookspecs.web import NavigationLink, TaskView, TaskViewPart
from artemis_hookspecs.workspace import FieldKind, PanelKind

if TYPE_CHECKING:
    from starlette.routing import BaseRoute

hookspec = pluggy.HookspecMarker("artemis")
hookimpl = pluggy.HookimplMarker("artemis")


@hookspec
def artemis_settings() -> Iterable[Setting]:
    """Declare settings. If it raises, the host does not open."""


@hookspec
def artemis_services() -> Iterable[Service]:
    """Offer services for `host.get`. If it raises, the host does not open.

    To replace a service, disable the plugin that provides it.
    """


@hookspec
def artemis_commands() -> Iterable[Command]:
    """Add `artemis` commands. If it raises, the command line stops and names the plugin."""


@hookspec
def artemis_diagnose(host: HostAPI) -> Iterable[Diagnosis]:
    """Say what works on this machine, for `artemis doctor`. If it raises, that command fails."""


@hookspec
def artemis_catalogs() -> Iterable[Path]:
    """Name folders of gettext catalogs, `<language>.po`. If it raises, pages and exports fail."""


@hookspec
def artemis_backup_folders() -> Iterable[str]:
    """Name your folders in the home that a backup should hold. If it raises, the backup fails.

    Name none that holds a secret, or what can be made again.
    """


@hookspec
def artemis_packages() -> Iterable[Path]:
    """Offer bundled packages: folders with a `plugin.json`. They stay disabled until enabled.

    If it raises, packages cannot be listed or enabled.
    """


@hookspec
def artemis_validate_manifest(host: HostAPI, manifest: Manifest, folder: Path) -> Iterable[Problem]:
    """Add rules for a manifest that has passed the kernel's own, on install and on enable.

    Any problem refuses the package, and so does raising.
    """


@hookspec
def artemis_conformance_checks(package: Package) -> Iterable[ConformanceCheck]:
    """Add checks that `artemis check` makes of a package. If it raises, that command fails."""


@hookspec
def artemis_panel_kinds() -> Iterable[PanelKind]:
    """Add kinds of workspace panel. If it raises, the host does not open."""


@hookspec
def artemis_field_kinds() -> Iterable[FieldKind]:
    """Add kinds of review field. If it raises, the host does not open."""


@hookspec
def artemis_case_readers(host: HostAPI) -> Iterable[CaseReader]:
    """Add kinds of case file. If it raises, no case file can be read."""


@hookspec
def artemis_result_readers() -> Iterable[ResultReader]:
    """Add kinds of results that `artemis import` reads. If it raises, that command fails."""


@hookspec
def artemis_runners() -> Iterable[Runner]:
    """Add modes of running a case. If it raises, the host does not open.

    If a runner itself raises, its task ends with the status `failed` and no verdict.
    """


@hookspec
def artemis_validate_case(host: HostAPI, case: Case) -> Iterable[Problem]:
    """Add rules for a case that is submitted or rerun, on the submitter's thread.

    Any problem refuses it, and so does raising.
    """


@hookspec(firstresult=True)
def artemis_model(host: HostAPI, case: Case) -> Model | None:
    """Supply the model that a case's settings name. First result; None means that none is set.

    It is asked when a case is submitted and again when it starts, and must contact nothing.
    Raising refuses the case, or ends its task.
    """


@hookspec(firstresult=True)
def artemis_scheduler(host: HostAPI) -> Scheduler | None:
    """Run this home's batches in place of the `scheduler` plugin's threads. First result.

    If it raises, no batch can be started.
    """


@hookspec
def artemis_devices(host: HostAPI, kind: str) -> Iterable[str]:
    """Name the devices of a kind that are ready now, such as `android:SERIAL` for `android`.

    A farm's worker offers them. If it raises, the worker logs why and offers none of that kind.
    """


@hookspec(firstresult=True)
def artemis_resource(host: HostAPI, case: Case, name: str) -> Resource | None:
    """Say what stands behind a resource that a package declares. First result.

    It is asked when a case is submitted and again when it starts, and must start nothing. With no
    answer, the name is locked as it is. Raising refuses the case, or blocks its task.
    """


@hookspec(firstresult=True)
def artemis_open_tools(run: Run, package: Package) -> ToolSession | None:
    """Open a package's tools, before its first call and after a pause or crash. First result.

    If it raises or nothing answers, the call is recorded as `not_executed`.
    """


@hookspec(firstresult=True)
def artemis_before_call(run: Run, call: Call) -> Refusal | None:
    """Refuse a call before it is sent; a guard cannot change it. First result.

    A refusal is recorded as `not_executed`. Raising refuses too.
    """


@hookspec
def artemis_validate_evidence(call: Call, attachment: Attachment, path: Path) -> Iterable[Problem]:
    """Examine a file that a tool attached, after its hash was checked.

    A file with a problem is kept, marked with that flaw, and cannot back a pass. Raising counts
    as a problem.
    """


@hookspec(firstresult=True)
def artemis_start_recording(run: Run, source: Source) -> Recording | None:
    """Start recording a source before its first call, and again after a pause. First result.

    It is asked for tools that declare `recording`. If it raises, or `Recording.stop` does, the
    task gets a warning and goes on.
    """


@hookspec(firstresult=True)
def artemis_frame_source(run: Run, source: Source) -> FrameSource | None:
    """Supply the frames of a source to the recorder. First result.

    If it raises, the task gets a warning and a gap with that reason, and goes on.
    """


@hookspec
def artemis_salvage(host: HostAPI, task: Task, trace: Path) -> Iterable[Segment | Gap]:
    """Recover footage from the trace folder of a task whose process died.

    If it raises, the task gets a warning.
    """


@hookspec
def artemis_event(host: HostAPI, event: Event) -> None:
    """Hear of a change after it is committed, on the thread that made it. Be quick.

    If it raises, a warning is logged and everything else goes on.
    """


@hookspec
def artemis_report_sections(host: HostAPI, task: TaskRecord, language: str) -> Iterable[Section]:
    """Add sections to a task's page and to every report.

    If it raises, the export fails and the page shows the error, both naming the plugin.
    """


@hookspec
def artemis_batch_sections(
    host: HostAPI, batch: Batch, tasks: Sequence[Task], language: str
) -> Iterable[Section]:
    """Add sections to a batch's page and to the summary of its reports.

    If it raises, the export fails and the page shows the error, both naming the plugin.
    """


@hookspec
def artemis_report_columns(
    host: HostAPI, tasks: Sequence[Task], language: str
) -> Iterable[TaskColumn]:
    """Add a value for each task to a report's summary, such as a review field.

    If it raises, the export fails, naming the plugin.
    """


@hookspec
def artemis_report_formats() -> Iterable[ReportFormat]:
    """Add export formats. If it raises, the host does not open.

    If a format's `write` raises, the export fails and leaves no file.
    """


@hookspec
def artemis_routes(host: HostAPI) -> Iterable["BaseRoute"]:
    """Add Starlette routes, behind the console's authentication. Import Starlette inside.

    If it raises, the console does not start.
    """


@hookspec
def artemis_navigation() -> Iterable[NavigationLink]:
    """Add entries to the console's menu. If it raises, the console does not start."""


@hookspec
def artemis_task_view(host: HostAPI, view: TaskView) -> Iterable[TaskViewPart]:
    """Add panels, tools or a player to a task's page.

    If it raises, the page shows the error, naming the plugin, and the rest still works.
    """
