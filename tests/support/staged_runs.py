"""Real tasks whose runner is a function of the test's, and whose tool replies as it is told."""

import hashlib
from contextlib import contextmanager
from io import BytesIO
from itertools import count
from types import SimpleNamespace

from PIL import Image

from artemis_hookspecs import (
    Attachment,
    Case,
    Check,
    Receipt,
    Runner,
    Verdict,
    View,
    hookimpl,
    to_plain,
)
from artemis_host import Host
from tests.support.packages import install, manifest, plugin

REPORTING = ("messages", "report", "export", "word", "excel", "html", "junit", "bundle")
ON_SCREEN = {"resources": ["desktop:stage"]}
TOOLS = {
    "click": {"effect": "write", "retry": "if_not_executed", **ON_SCREEN},
    "observe": {"effect": "read", **ON_SCREEN},
    "request": {"effect": "write", "resources": ["api:stage"]},
}
MANIFEST = manifest(
    "stage",
    TOOLS,
    version="1.2.3",
    targets=["api", "desktop"],
    resources=["desktop:stage", "api:stage"],
)


def picture(colour="white", size=(320, 200), format="PNG"):
    content = BytesIO()
    Image.new("RGB", size, colour).save(content, format)
    return content.getvalue()


def contributing(sections):
    """A plugin named `extra` whose report sections are `sections(task)`."""
    return plugin("extra", artemis_report_sections=lambda task: sections(task))


class Stage:
    """The plugin, its runner and its tool session in one."""

    host = None

    def __init__(self):
        self._plays, self._replies, self._numbers = {}, [], count(1)

    @hookimpl
    def artemis_runners(self):
        return [Runner("staged", self._play)]

    @hookimpl
    def artemis_open_tools(self):
        return SimpleNamespace(
            call=lambda *_request: to_plain(self._replies.pop(0)),
            close=lambda _timeout: None,
            kill=lambda: None,
        )

    def _play(self, run):
        self._run = run
        return self._plays[run.case.id](run) or Verdict("unverified", "nothing was checked")

    def case(self, play, title="Staged", prompt="Do it", **options):
        case_id = f"TC-{len(self._plays) + 1}"
        self._plays[case_id] = play
        return Case(case_id, title, prompt, mode="staged", plugins="stage", **options)

    def run(self, play, **options):
        return self.host.tasks.run(self.case(play, **options))

    def batch(self, *plays, ran=None, title="Nightly"):
        """Submit a case for each play, and run the first `ran` of them."""
        batch = self.host.tasks.submit([self.case(play) for play in plays], title)
        tasks = [t for t in self.host.tasks.list(oldest_first=True) if t.batch_id == batch.id]
        for task in tasks[:ran]:
            self.host.tasks.execute(task.id)
        return batch, tasks

    def call(self, tool, *replies, **arguments):
        self._replies[:] = replies
        return self._run.call("stage", tool, arguments)

    def file(self, content, name, media_type, kind="file", **options):
        path = self._run.trace / str(next(self._numbers)) / name
        path.parent.mkdir()
        path.write_bytes(content)
        relative = path.relative_to(self._run.trace).as_posix()
        digest = hashlib.sha256(content).hexdigest()
        return Attachment(kind, relative, media_type, digest, **options)

    def shot(self, role, content, media_type="image/png", size=(320, 200), **metadata):
        view = View("desktop:stage", "window:1", f"c{next(self._numbers)}", *size)
        name = f"{role}.{media_type.partition('/')[2]}"
        return self.file(
            content, name, media_type, "image", role=role, view=view, metadata=metadata
        )

    def click(self, *shots, name="Click Save"):
        with self._run.step(name):
            return self.call("click", Receipt("completed", attachments=shots), name="Save")

    def ending(self, outcome, reason=""):
        """A play of one click with both pictures, and one check that cites the second."""

        def play(_run):
            before = self.shot("before", picture("white"), point=[80, 150])
            call = self.click(before, self.shot("after", picture("gray")))
            check = Check("It says Saved", outcome, call.source, (call.evidence[1].id,), reason)
            return Verdict(outcome, reason, (check,))

        return play


@contextmanager
def staged(folder, *plugins):
    home, stage, settings = folder / "home", Stage(), {"language": "en"}
    with Host(home, only=REPORTING, plugins=[stage, *plugins], settings=settings) as host:
        install(host, MANIFEST)
        stage.host = host
        yield stage
