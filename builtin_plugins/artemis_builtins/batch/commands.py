"""What `artemis batch template`, `check` and `convert` do."""

import io
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from artemis_builtins.batch import converting, importing, writing
from artemis_builtins.batch.files import load
from artemis_builtins.batch.mapping import Choice
from artemis_builtins.batch.remarks import SheetRemark, Translate, excerpt, refuse
from artemis_builtins.batch.synonyms import FIELDS
from artemis_hookspecs import InputError, Invocation, Messages

# A spreadsheet drops this comment on saving, so a file that still has it holds nobody's edits.
_UNEDITED = b"as written by artemis batch"
_MOST_CASES_SHOWN = 50


def template(invocation: Invocation) -> None:
    output, language = _output(invocation), _language(invocation)
    _save(writing.workbook(invocation.host, language), output)
    advice = f"Wrote {output}. Fill it in, then run `artemis batch check {output}`."
    if not invocation.args.language and language == "zh":
        advice += "\nFor English headers, add `--language en`."
    invocation.show({"path": output.resolve()}, advice)


def check(invocation: Invocation) -> None:
    path = invocation.args.file
    result = importing.check(invocation.host, str(path), load(path), _translator(invocation))
    refuse(str(path), result.errors)

    def lines() -> Iterator[str]:
        shown = result.cases[:_MOST_CASES_SHOWN]
        labels = dict.fromkeys(name for case in shown for name in case.labels)
        rows = [
            (
                *(case.id, excerpt(case.title, 40), case.mode, case.rounds),
                *(excerpt(case.labels.get(name, ""), 20) for name in labels),
                excerpt(case.prompt, 40),
            )
            for case in shown
        ]
        headers = ("ID", "TITLE", "MODE", "ROUNDS", *labels, "PROMPT")
        yield from _table(invocation, headers, rows, result.cases)
        yield from _listed("Warnings", result.warnings, path)
        tasks = sum(case.rounds for case in result.cases)
        yield f"No errors: {_count(len(result.cases), 'case')}, {_count(tasks, 'task')}."

    invocation.show(
        {"cases": result.cases, "warnings": result.warnings}, lambda: "\n".join(lines())
    )


def convert(invocation: Invocation) -> None:
    host, args, output = invocation.host, invocation.args, _output(invocation)
    content = load(args.file)
    if output.exists() and output.samefile(args.file):
        raise InputError(f"{output} is the file to convert; give the result another name")
    columns = dict(map(_mapped, args.map))
    choices = [Choice(sheet, args.header_row, columns) for sheet in args.sheet or [None]]
    result = converting.convert(host, str(args.file), content, choices, _translator(invocation))
    refuse(str(args.file), result.errors)
    _save(writing.workbook(host, _language(invocation), result.cases), output)

    def lines() -> Iterator[str]:
        for mapping in (each for each in result.mappings if each.used):
            sheet = mapping.sheet and f" of sheet '{mapping.sheet}'"
            yield f"Mapping{sheet}, header in row {mapping.header_row} (change it with --map):"
            fields = [(name, each.letter, each.header) for name, each in mapping.fields.items()]
            yield invocation.table(("FIELD", "COLUMN", "HEADER"), fields)
            if mapping.labels:
                yield f"Kept as labels: {', '.join(c.header for c in mapping.labels)}"
            taken = [*mapping.fields.values(), *mapping.labels]
            unused = ", ".join(c.header or c.letter for c in mapping.columns if c not in taken)
            advice = "\nTo keep one, name it in the setting sheets.labels." * bool(unused)
            yield f"Columns not used: {excerpt(unused, 300) or 'none'}{advice}\n"
        rows = [
            (c.id, excerpt(c.title, 50), "-".join(map(str, sorted({c.rows[0], c.rows[-1]}))))
            for c in result.cases[:_MOST_CASES_SHOWN]
        ]
        yield from _table(invocation, ("ID", "TITLE", "FROM ROWS"), rows, result.cases)
        yield from _listed("Not cases", result.skipped, args.file)
        yield from _listed("Warnings", result.warnings, args.file)
        yield f"Wrote {_count(len(result.cases), 'case')} to {output}. Read it before running."

    data = {key: getattr(result, key) for key in ("cases", "mappings", "skipped", "warnings")}
    invocation.show({**data, "path": output.resolve()}, lambda: "\n".join(lines()))


def _mapped(option: str) -> tuple[str, str]:
    name, equals, column = (part.strip() for part in option.partition("="))
    if not equals or name not in FIELDS:
        raise InputError(f"--map {option}: write FIELD=COLUMN, where FIELD is: {', '.join(FIELDS)}")
    return name, column


def _translator(invocation: Invocation) -> Translate:
    """JSON is for programs, so it stays in English."""
    messages = invocation.host.get(Messages)
    return str if invocation.json else messages.translations(messages.choose()).gettext


def _language(invocation: Invocation) -> str:
    # Not the system's language: a sheet is passed around, and scripts read its headers.
    chosen: str = invocation.args.language or invocation.host.settings.get("language")
    return "zh" if chosen == "auto" else chosen


def _output(invocation: Invocation) -> Path:
    output: Path = invocation.args.output
    if output.suffix.lower() != ".xlsx":
        raise InputError(f"{output}: the result is a workbook; give a name that ends in .xlsx")
    if not invocation.args.force and _may_hold_work(output):
        raise InputError(
            f"{output} exists and may hold your edits; name another file, or add --force"
        )
    return output


def _may_hold_work(path: Path) -> bool:
    try:
        with ZipFile(path) as archive:
            return archive.comment != _UNEDITED
    except BadZipFile:
        return path.stat().st_size > 0
    except OSError:
        return os.path.isfile(path)  # noqa: PTH113 - the method raises for a folder it cannot enter


def _save(content: bytes, output: Path) -> None:
    with ZipFile(marked := io.BytesIO(content), "a") as archive:
        archive.comment = _UNEDITED
    draft = output.with_name(f".artemis-{secrets.token_hex(8)}.part")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(marked.getvalue())
        draft.replace(output)
    except OSError as error:
        advice = "choose another place, or close the file if a program has it open"
        raise InputError(f"cannot write {output}: {error.strerror}; {advice}") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _table(
    invocation: Invocation,
    headers: Sequence[str],
    rows: Sequence[Sequence[object]],
    cases: Sequence[object],
) -> Iterator[str]:
    if rows:
        more = len(cases) - len(rows)
        ending = f"\n… and {more:,} more; --json lists all\n" if more else "\n"
        yield invocation.table(headers, rows) + ending


def _listed(title: str, remarks: Sequence[SheetRemark], path: Path) -> Iterator[str]:
    if remarks:
        yield "\n".join([f"{title}:", *(f"  {each.problem(path.name)}" for each in remarks), ""])


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
