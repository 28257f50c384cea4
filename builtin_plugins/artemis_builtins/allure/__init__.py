"""Reads Allure result folders."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from artemis_hookspecs import MAX_TASKS, InputError, Result, ResultReader, files_ending, hookimpl

_ENDINGS = ("-result.json", "-container.json", "-globals.json")


@hookimpl
def artemis_result_readers() -> list[ResultReader]:
    def read(files: Sequence[Path]) -> Iterable[Result]:
        from artemis_builtins.allure.reading import read_results

        return read_results(files)

    return [ResultReader("Allure results", _find, read)]


def _find(path: Path) -> list[Path]:
    if path.name.endswith(_ENDINGS):
        raise InputError(f"{path} is one part of Allure's results; name its folder")
    files = files_ending(path, *_ENDINGS) if path.is_dir() else []
    # All are read before the first is stored, so the store's own refusal would come late.
    if sum(file.name.lower().endswith("-result.json") for file in files) > MAX_TASKS:
        raise InputError(f"{path} has too many results: a batch holds at most {MAX_TASKS:,} tasks")
    return files
