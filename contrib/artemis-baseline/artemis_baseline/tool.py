"""The tool `baseline.compare`."""

from collections.abc import Callable, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from artemis_baseline.comparisons import PACKAGE, baseline_path
from artemis_baseline.pixels import difference
from artemis_hookspecs import (
    Attachment,
    CallError,
    Evidence,
    InputError,
    Package,
    Receipt,
    Run,
    Tool,
    to_plain,
)
from artemis_hookspecs.pictures import open_picture
from artemis_hookspecs.toolkit import Refused, ToolServer, attach


class Session:
    def __init__(self, run: Run, package: Package) -> None:
        self._run, self._server = run, ToolServer(package.path)
        self._server.tool(self.compare)

    def compare(
        self,
        name: str,
        tolerance: int = 0,
        allowed_pixels: int = 0,
        ignore: Sequence[Sequence[int]] = (),
    ) -> Receipt:
        path, shot = self._path(name), self._latest_picture()
        actual = _read(shot.path, "unusable_picture")
        files = [self._keep(actual, name, "actual")]
        data: dict[str, Any] = {"picture": shot.id, "resource": shot.source.resource}

        def receipt(outcome: Any, summary: str, code: str = "") -> Receipt:
            error = CallError(code, summary) if code else None
            return Receipt(outcome, False, "none", summary, data, error, tuple(files))

        if not path.exists():
            accept = f"artemis baseline accept {self._run.task_id} --to '{path.parent}'"
            advice = f"there is no baseline '{name}'; if this picture is right, run: {accept}"
            return receipt("not_executed", advice, "no_baseline")
        baseline = _read(path, "unusable_baseline")
        files.insert(0, self._keep(baseline, name, "baseline"))
        data |= {"matches": False, "size": actual.size, "baseline_size": baseline.size}
        if actual.size != baseline.size:
            sizes = "{}x{}, not {}x{}".format(*actual.size, *baseline.size)
            return receipt("failed", f"the picture is {sizes} as '{name}' is", "differs")

        found = difference(baseline, actual, tolerance, ignore)
        if found.compared <= allowed_pixels:
            raise Refused("nothing_compared", "any picture would match; ignore or allow less")
        matches = found.changed <= allowed_pixels
        data |= {"matches": matches, "changed": found.changed, "compared": found.compared}
        if found.box:
            data["box"] = found.box
            files.append(self._keep(found.picture, name, "difference"))
        summary = f"{found.changed} of {found.compared} pixels differ from '{name}'"
        return receipt("completed", summary) if matches else receipt("failed", summary, "differs")

    def _path(self, name: str) -> Path:
        folder = Path(self._run.setting(f"packages.{PACKAGE}.folder")).expanduser()
        if not folder.is_absolute():
            raise Refused("invalid_folder", "give an absolute folder, such as ${dir}/baselines")
        try:
            return baseline_path(folder, name)
        except InputError as error:
            raise Refused("invalid_name", str(error)) from None

    def _latest_picture(self) -> Evidence:
        """From this step or the one before, with no action or failure since."""
        tasks, task_id = self._run.host.tasks, self._run.task_id
        steps = tasks.get(task_id, offset=max(0, tasks.get(task_id, limit=0).step_count - 2))
        # The last call is this comparison.
        for call in reversed(steps.calls[:-1]):
            if call.outcome != "completed":
                break
            shots = [file for file in call.evidence if file.view and file.role != "before"]
            if shots and shots[-1].flaw:
                raise Refused("unusable_picture", f"the picture proves nothing: {shots[-1].flaw}")
            if shots:
                return shots[-1]
            if call.effect == "write":
                break
        raise Refused(
            "no_picture", "there is no fresh picture; put a `screenshot` step just before"
        )

    def _keep(self, picture: Image.Image, name: str, part: str) -> Attachment:
        picture.save(content := BytesIO(), "PNG")
        return attach(
            content.getvalue(),
            f"{name}.{part}.png",
            "image/png",
            # As an image, a baseline would be shown as what the step saw.
            kind="file",
            metadata={"part": part},
            trace=self._run.trace,
        )

    def tools(self) -> Mapping[str, Tool]:
        return self._run.tools(PACKAGE)

    def call(
        self, tool: str, arguments: Mapping[str, Any], timeout: float, abandon: Callable[[], bool]
    ) -> object:
        return to_plain(self._server.call(tool, arguments))

    def close(self, timeout: float) -> None:
        """It holds nothing."""

    def kill(self) -> None:
        """It starts nothing."""


def _read(path: Path, code: str) -> Image.Image:
    try:
        with open_picture(path, screenshot=True) as picture:
            return picture.convert("RGB")
    except ValueError as error:
        raise Refused(code, f"{path} is no readable picture: {error}") from None
