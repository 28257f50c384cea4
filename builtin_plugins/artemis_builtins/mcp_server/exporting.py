"""The tool that writes reports."""

from pathlib import Path

from artemis_builtins.mcp_server.tool import PATH, TASK_OR_BATCH, Answer, Request, Tool, text
from artemis_hookspecs import Batch, ConflictError, Exports, InputError


def export_report(
    request: Request,
    id: str,
    format: str,
    path: str,
    language: str | None = None,
    overwrite: bool = False,
) -> Answer:
    """Write a task's or a batch's report, with its evidence, to a file or (html) a folder."""
    exports, destination = request.host.get(Exports), Path(path).expanduser().absolute()
    found = request.host.tasks.find(id)
    # So that a slip in the path cannot replace a source file, or the user's own document.
    for each in exports.formats():
        if each.name == format and not each.unpacked:
            suffix = Path(f"report{each.suffix}").suffix
            if destination.suffix.lower() != suffix:
                raise InputError(f"path: the name of a {format} report must end in {suffix}")
    is_taken = any(destination.iterdir()) if destination.is_dir() else destination.exists()
    if is_taken and not overwrite:
        raise ConflictError(f"{destination} exists; choose another name, or `overwrite`")
    write = exports.batch if isinstance(found, Batch) else exports.task
    written = write(
        found.id,
        format,
        to=destination,
        language=language,
        progress=lambda packing: request.report(f"{packing.done} of {packing.total} tasks"),
    )
    return Answer({"id": found.id, "format": format, "path": written})


TOOLS = (
    Tool(
        export_report,
        {
            "id": TASK_OR_BATCH,
            "format": text("docx, xlsx, zip, html or junit"),
            "path": PATH,
        },
        {"language": text("en or zh"), "overwrite": {"type": "boolean"}},
        reads_only=False,
    ),
)
