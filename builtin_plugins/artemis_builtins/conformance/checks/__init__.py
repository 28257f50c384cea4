"""Which checks apply to which package."""

from collections.abc import Callable, Iterator
from typing import Any

from artemis_builtins.conformance.checks import calls, contents, files, native, stopping, traces
from artemis_hookspecs import ConformanceCheck, Manifest, NotRun, Trial


def _check(
    id: str, run: Callable[[Any], str], needs: str = "", live: bool = True
) -> ConformanceCheck:
    """A check's docstring is its title."""
    return ConformanceCheck(id, (run.__doc__ or "").rstrip("."), run, live=live, needs=needs)


def _beyond_reach(id: str, title: str, reason: str) -> ConformanceCheck:
    """What a short run cannot show is listed, so that a record does not seem to cover it."""

    def run(_trial: Trial) -> str:
        raise NotRun(reason)

    return ConformanceCheck(id, title, run, live=False)


def _has_tools(manifest: Manifest) -> bool:
    return bool(manifest.mcp or (manifest.capabilities and manifest.capabilities.tools))


def opening(manifest: Manifest) -> Iterator[ConformanceCheck]:
    yield _check("common.origin", contents.origin, live=False)
    yield _check("common.record", contents.current_record, live=False)
    yield _check("common.install", contents.install, live=False)
    if _has_tools(manifest):
        yield _check("common.paths", contents.own_files, live=False)
        yield _check("common.examples", contents.usable_examples, "common.install", live=False)
        yield _check("common.start", calls.start, "common.examples")
        yield _check("common.contract", calls.contract, "common.start")
        yield _check("common.errors", calls.errors, "common.contract")
        yield _check("common.side_effects", calls.side_effects, "common.contract")
        yield _check("common.timeout", stopping.timeout, "common.start")
        yield _check("common.cancel", stopping.cancel, "common.start")
        yield _check("common.exclusion", calls.exclusion, "common.start")
        yield from _of_kind(manifest)
    if manifest.workspace:
        yield from _of_workspace()


def closing(manifest: Manifest) -> Iterator[ConformanceCheck]:
    """These look back on the tasks of all other checks."""
    if _has_tools(manifest):
        yield _check("common.cleanup", traces.cleanup, "common.start")
        yield _check("common.pinning", traces.pinning, "common.start")
        yield _check("common.export", traces.export, "common.start")
        yield _check("common.coverage", traces.coverage, "common.start")


def _of_kind(manifest: Manifest) -> Iterator[ConformanceCheck]:
    kind = manifest.capabilities.kind if manifest.capabilities else "other"
    if kind == "file":
        yield _check("file.names", files.chinese_names, "common.contract")
        yield _check("file.checksums", files.checksums, "common.contract")
        yield _check("file.overwrite", files.overwrite, "common.contract")
    elif kind == "terminal":
        yield _check("terminal.results", native.command_results, "common.contract")
        yield _check("terminal.side_effects", native.command_effects, "common.contract")
        yield _check("terminal.not_visual", native.not_visual, live=False)
    elif kind == "api":
        yield _check("api.results", native.response_results, "common.contract")
        yield _check("api.side_effects", native.request_effects, "common.contract")
        yield _check("api.not_visual", native.not_visual, live=False)
    elif kind == "visual":
        yield _check("visual.tools", contents.visual_tools, live=False)
        if "desktop" in manifest.targets:
            yield from _of_desktop()
        if manifest.capabilities and any(t.recording for t in manifest.capabilities.tools.values()):
            reason = "size, cost, legibility and faults of long recordings need a long run"
            yield _beyond_reach("visual.long_recording", "Long recordings", reason)


def _of_desktop() -> Iterator[ConformanceCheck]:
    from artemis_builtins.conformance.desktop import acting, refusing, seeing

    yield _check("desktop.launch", seeing.launch, "common.start")
    yield _check("desktop.picture", seeing.picture, "desktop.launch")
    yield _check("desktop.controls", seeing.controls, "desktop.launch")
    yield _check("desktop.screenshot", seeing.screenshot, "desktop.launch")
    yield _check("desktop.click", acting.click, "desktop.launch")
    yield _check("desktop.typing", acting.typing, "desktop.launch")
    yield _check("desktop.keys", acting.keys, "desktop.launch")
    yield _check("desktop.set_value", acting.set_value, "desktop.launch")
    yield _check("desktop.coordinates", acting.coordinates, "desktop.launch")
    yield _check("desktop.dpi", acting.dpi, "desktop.launch")
    yield _check("desktop.drag", acting.drag, "desktop.launch")
    yield _check("desktop.scroll", acting.scroll, "desktop.launch")
    yield _check("desktop.scaling", acting.scaling, "desktop.launch")
    yield _check("desktop.stale", refusing.stale, "desktop.launch")
    yield _check("desktop.bounds", refusing.bounds, "desktop.launch")
    yield _check("desktop.moved", refusing.moved, "desktop.launch")
    yield _check("desktop.occlusion", seeing.occlusion, "desktop.launch")
    yield _check("desktop.focus", seeing.focus, "desktop.launch")
    yield _check("desktop.activation", acting.activation, "desktop.launch")
    yield _check("desktop.closed", refusing.closed, "desktop.launch")
    yield _check("desktop.other_target", refusing.other_target, "desktop.launch")
    yield _check("desktop.paused", refusing.paused, "desktop.launch")
    yield _check("desktop.recording", seeing.recording, "desktop.launch")
    reason = "a check cannot make the window system refuse to activate a window"
    yield _beyond_reach("desktop.failed_activation", "No input after a failed activation", reason)
    yield _beyond_reach("desktop.monitors", "Several monitors", "the check uses one monitor")


def _of_workspace() -> Iterator[ConformanceCheck]:
    from artemis_builtins.conformance.checks import workspace

    yield _check("workspace.panels", workspace.panels, "common.install", live=False)
    yield _check("workspace.fields", workspace.fields, "common.install", live=False)
    yield _check("workspace.export", workspace.export, "workspace.fields", live=False)
    yield _check("workspace.lifecycle", workspace.lifecycle, "workspace.fields", live=False)
    yield _check("workspace.old_data", workspace.old_data, live=False)
