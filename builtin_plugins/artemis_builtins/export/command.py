"""`artemis export`."""

from argparse import ArgumentParser
from pathlib import Path

from artemis_hookspecs import Batch, Exports, InputError, Invocation


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task's or batch's id, or the start of one")
    parser.add_argument("-f", "--format", help="such as docx (default: by the suffix of PATH)")
    parser.add_argument(
        "-o", "--output", metavar="PATH", type=Path, required=True, help="the file to write"
    )
    parser.add_argument("--language", help="en or zh (default: the `language` setting)")


def run(invocation: Invocation) -> None:
    args, exports = invocation.args, invocation.host.get(Exports)
    format = args.format or _format_of(args.output, exports)
    subject = invocation.host.tasks.find(args.id)
    kind, write = ("batch", exports.batch) if isinstance(subject, Batch) else ("task", exports.task)
    path = write(subject.id, format, to=args.output, language=args.language)
    invocation.show(
        {"id": subject.id, "kind": kind, "format": format, "path": str(path)}, str(path)
    )


def _format_of(path: Path, exports: Exports) -> str:
    formats = exports.formats()
    fitting = [it.name for it in formats if path.name.lower().endswith(it.suffix)]
    if len(fitting) != 1:
        known = ", ".join(it.name for it in formats) or "none is enabled"
        raise InputError(f"cannot tell the format from '{path}'; add --format with one of: {known}")
    return fitting[0]
