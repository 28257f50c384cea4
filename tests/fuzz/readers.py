"""Each reader, as a user reaches it, and what must hold for whatever it is given.

`feed` returns if the input was accepted and raises `InputError` if it was refused. Anything else
is a fault.
"""

import hashlib
import io
import json
import shutil
from contextlib import contextmanager
from itertools import cycle
from zipfile import ZipFile

from artemis_builtins.batch import converting, importing, writing
from artemis_builtins.batch.mapping import Choice
from artemis_builtins.batch.remarks import refuse
from artemis_builtins.bundle.verifying import verify
from artemis_hookspecs import (
    Case,
    CaseFiles,
    Exports,
    Imports,
    InputError,
    Runner,
    TaskFilter,
    to_plain,
)
from artemis_host import Host
from tests.fuzz import mutations, samples
from tests.support.browser import api_client
from tests.support.console import CONSOLE
from tests.support.packages import install, plugin
from tests.support.reports import exported
from tests.support.scripted_screen import ScriptedScreen, control
from tests.support.staged_runs import MANIFEST, picture, staged

# Nothing here can start a program or reach an address, whatever a mutated input asks for.
PLUGINS = {*CONSOLE, "allure", "batch", "cua", "importing", "package_console", "player", "skills"}
PLUGINS -= {"scheduler"}
BETWEEN_PARTS = b"\n--- next part ---\n"


@contextmanager
def opened(folder):
    """Yields every reader by its name. They share one host."""
    screen = UnrulyScreen()
    extensions = [screen, plugin(artemis_runners=lambda: [Runner("flash", print)])]
    settings = {"script.timeout": 0, "script.settle": 0, "language": "en"}
    with Host(folder / "home", only=PLUGINS, plugins=extensions, settings=settings) as host:
        install(host, MANIFEST)
        for package in ("task-review", "cua-driver"):
            host.packages.enable(package)
        with api_client(host) as api:
            yield {name: kind(folder, host, api, screen) for name, kind in READERS.items()}


class Reader:
    export_in_every_format = False

    def __init__(self, folder, host, api, screen):
        self.folder, self.host, self._api, self._screen = folder, host, api, screen
        self._formats = [each.name for each in host.get(Exports).formats()]
        self._in_turn = cycle(self._formats)

    def holdings(self):
        """All that a refusal must leave as it was."""
        files = [path for path in self.host.home.glob("[pb]*/**/*") if path.is_file()]
        return self.host.tasks.count(), len(self.host.tasks.batches()), len(files)

    def saved(self, name, content):
        (path := self.folder / name).write_bytes(content)
        return path

    def show(self, *paths):
        for path in paths:
            response = self._api.get(path)
            assert response.status_code == 200, f"{path.split('/')[1]}: {response.text[:300]}"

    def show_and_export(self, batch):
        tasks = self.host.tasks
        try:
            tasks.control(batch.id, "cancel")
            self.show(f"/batches/{batch.id}")
            for task in tasks.list(TaskFilter(batch_id=batch.id), limit=3):
                self.show(f"/tasks/{task.id}", f"/api/tasks/{task.id}")
            for format in self._formats if self.export_in_every_format else [next(self._in_turn)]:
                self.host.get(Exports).batch(batch.id, format, to=self.folder / "out" / format)
        except InputError as error:
            raise AssertionError(f"accepted, but then refused: {error}") from error
        finally:
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            tasks.delete(batch.id)


class CaseFileReader(Reader):
    seeds, mutate = staticmethod(samples.case_files), staticmethod(mutations.of_yaml)

    def feed(self, content):
        cases = self.host.get(CaseFiles).read([self.saved("cases.yaml", content)])
        self.show_and_export(self.host.tasks.submit(cases))


class ManifestReader(Reader):
    seeds, mutate = staticmethod(samples.manifests), staticmethod(mutations.of_json)

    def feed(self, content):
        self.install(samples.zipped({"plugin.json": content, **samples.PACKAGE_FILES}))

    def install(self, archive):
        packages = self.host.packages
        package = packages.install(io.BytesIO(archive))
        try:
            packages.enable(package.id, package.manifest.version)
            self.show("/plugins", f"/plugins/installed/{package.id}", "/settings", "/api/packages")
            json.dumps(to_plain(package), ensure_ascii=False, allow_nan=False).encode()
        finally:
            packages.uninstall(package.id, package.manifest.version)


class ArchiveReader(ManifestReader):
    """Packages' ZIPs and evidence bundles. Each input is tried as both."""

    mutate = staticmethod(mutations.of_zip)

    def seeds(self):
        with staged(self.folder / "staged") as stage:
            bundle = exported(stage, stage.run(stage.ending("passed")), "zip")
            return [*samples.packages(), *[bundle.read_bytes()] * 2]

    def feed(self, content):
        try:
            result = verify(self.saved("bundle.zip", content))
        except InputError:
            self.install(content)
            return
        result.describe().encode()
        if result.intact:
            with ZipFile(io.BytesIO(content)) as archive:
                assert archive.testzip() is None


class SheetReader(Reader):
    seeds = staticmethod(samples.sheets)

    def mutate(self, random, content):
        return (mutations.of_zip if content[:2] == b"PK" else mutations.of_table)(random, content)

    def feed(self, content):
        checked = importing.check(self.host, "cases.csv", content)
        json.dumps(to_plain(checked), ensure_ascii=False).encode()
        if not checked.errors:
            self.show_and_export(self.host.tasks.submit(checked.cases))
            return
        converted = converting.convert(self.host, "cases.csv", content, [Choice(None, None, {})])
        json.dumps(to_plain(converted), ensure_ascii=False).encode()
        refuse("cases.csv", converted.errors)
        writing.workbook(self.host, "zh", converted.cases)


class JUnitReader(Reader):
    mutate = staticmethod(mutations.of_xml)

    def seeds(self):
        return [samples.JUNIT.encode()]

    def feed(self, content):
        self.saved("a.png", picture())
        self.show_and_export(self.host.get(Imports).read([self.saved("report.xml", content)]))


class ReaderOfParts(Reader):
    def mutate(self, random, content):
        parts = content.split(BETWEEN_PARTS)
        [at] = random.choices(range(len(parts)), self.weights)
        parts[at] = mutations.of_any(random, parts[at])
        return BETWEEN_PARTS.join(parts)


class AllureReader(ReaderOfParts):
    weights = (12, 3, 3, 1, 1)

    def seeds(self):
        files = [json.dumps(each).encode() for each in samples.ALLURE.values()]
        return [BETWEEN_PARTS.join([*files, picture()])]

    def feed(self, content):
        (self.folder / "results").mkdir(exist_ok=True)
        for name, part in zip(
            [*samples.ALLURE, "a.png"], content.split(BETWEEN_PARTS), strict=True
        ):
            self.saved(f"results/{name}", part)
        self.show_and_export(self.host.get(Imports).read([self.folder / "results"]))


class UnrulyScreen(ScriptedScreen):
    """Answers as a sound tool would, except that one reply and its picture are given."""

    def prepare(self, number=None, reply=None, content=b""):
        super().__init__()
        self.replies, self._odd = [], (number, reply, content)
        drawn = {"text": "Saved", "legible": "Sav", "text_frame": [0, 40, 50, 20]}
        self.show(
            control(
                "document",
                "Page",
                control("button", "Save", id="save", enabled=True, checked=False),
                control("text", "Saved", overflow=[[60, 40, 20, 20]], **drawn),
                control("textbox", "Note", value="7", focused=True),
            ),
            truncated=False,
        )

    def call(self, tool, arguments, timeout, abandon):
        number, odd, content = self._odd
        if len(self.replies) > 50:
            raise SystemExit("the script does not stop calling")
        reply = super().call(tool, arguments, timeout, abandon)
        path = self._trace / reply["attachments"][-1]["path"] if reply["attachments"] else None
        self.replies.append((reply, path.read_bytes() if path else b""))
        if len(self.replies) - 1 != number:
            return reply
        if path:
            path.write_bytes(content)
            stated = reply["attachments"][-1]["sha256"].encode()
            odd = odd.replace(stated, hashlib.sha256(content).hexdigest().encode())
        try:
            return json.loads(odd)
        except (ValueError, RecursionError):
            return None


class ToolResultReader(ReaderOfParts):
    """An input is the number of a call, the reply to it, and the picture that it attaches."""

    weights = (0, 8, 1)
    STEPS = (
        {"launch": "app"},
        {"window": "App"},
        {"click": {"name": "Save", "within": {"role": "document"}}},
        {"expect": "Sav"},
        {"expect": {"name": "Note", "value": "7"}, "save": {"x": "value"}},
        {"call": "cua-driver.find_windows", "save": {"y": "windows[0].title"}},
        {"expect": {"text": "App", "data": {"windows[0].pid": {"at_least": 1, "matches": "4"}}}},
        {"type": "${saved.x}${saved.y}"},
        {"expect": {"text": "Error", "absent": True}},
    )

    def _run(self):
        tasks = self.host.tasks
        batch = tasks.submit([Case("A", "T", steps=self.STEPS, apps={"app": ["x"]})])
        return batch, tasks.execute(tasks.list(TaskFilter(batch_id=batch.id))[0].id)

    def seeds(self):
        self._screen.prepare()
        batch, task = self._run()
        assert task.verdict == "passed", task.reason
        self.host.tasks.delete(batch.id)
        error = {"code": "stale", "message": "m", "reobserve": True, "resources": []}
        failed = {"contract": 1, "outcome": "unknown", "summary": "s", "error": error}
        return [
            BETWEEN_PARTS.join([b"%d" % number, json.dumps(reply).encode(), content])
            for number, (reply, content) in [*enumerate(self._screen.replies), (3, (failed, b""))]
        ]

    def feed(self, content):
        number, reply, picture = content.split(BETWEEN_PARTS)
        self._screen.prepare(int(number), reply, picture)
        batch, task = self._run()
        logs = [
            it.path.read_text()
            for it in self.host.tasks.get(task.id).files
            if it.name == "runner.log"
        ]
        self.show_and_export(batch)
        assert task.status == "completed", f"{task.reason} {''.join(logs)[-400:]}"


READERS = {
    "case-files": CaseFileReader,
    "manifests": ManifestReader,
    "archives": ArchiveReader,
    "sheets": SheetReader,
    "junit": JUnitReader,
    "allure": AllureReader,
    "tool-results": ToolResultReader,
}
