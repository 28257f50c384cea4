"""`artemis export`."""

import gc
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from artemis_builtins.export.terminal import TerminalProgress
from artemis_hookspecs import Batch, Exports, InputError, Invocation


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="a task's or batch's id, or the start of one")
    parser.add_argument(
        "-f", "--format", help="docx, xlsx, zip, html or junit (default: by the suffix of PATH)"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        type=Path,
        required=True,
        help="the file, or for html the folder",
    )
    parser.add_argument("--language", help="en or zh (default: the `language` setting)")


def run(invocation: Invocation) -> None:
    args, exports = invocation.args, invocation.host.get(Exports)
    format = args.format or exports.format_of(args.output)
    _refuse_misleading(args.output, format, exports)
    subject = invocation.host.tasks.find(args.id)
    kind, write = ("batch", exports.batch) if isinstance(subject, Batch) else ("task", exports.task)
    with _collecting_seldom(), closing(TerminalProgress(invocation)) as progress:
        path = write(subject.id, format, to=args.output, language=args.language, progress=progress)
    invocation.show(
        {"id": subject.id, "kind": kind, "format": format, "path": str(path)}, str(path)
    )


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """An export makes millions of objects and few cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _refuse_misleading(path: Path, format: str, exports: Exports) -> None:
    """A Word file that is named .xlsx opens in neither program."""
    endings = {it.name: Path(f"a{it.suffix}").suffix for it in exports.formats()}
    ending = path.suffix.lower()
    if ending in endings.values() and ending != endings.get(format, ending):
        raise InputError(f"'{path}' is named as another format; end it in {endings[format]}")
