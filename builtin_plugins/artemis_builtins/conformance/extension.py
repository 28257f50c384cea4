"""Checks the folder of a pip extension, which need not be installed."""

import sys
import tomllib
from contextlib import closing
from importlib.metadata import EntryPoint
from pathlib import Path

from artemis_builtins.conformance.results import Result, attempt
from artemis_builtins.conformance.session import MODE, SessionRunner
from artemis_hookspecs import Case, CheckFailed, Exports, Invocation, NotRun, hooks

GROUP = "artemis_host"


class ExtensionCheck:
    def __init__(self, invocation: Invocation, folder: Path, scratch: Path) -> None:
        self._invocation, self._folder, self._scratch = invocation, folder, scratch
        self._points: list[EntryPoint] = []

    def results(self) -> list[Result]:
        return [
            attempt("extension.entry_point", "It declares an entry point", self._declared),
            attempt("extension.loads", "A host opens with it, and reports a task", self._loads),
        ]

    def _declared(self) -> str:
        try:
            content = tomllib.loads((self._folder / "pyproject.toml").read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise CheckFailed(f"pyproject.toml cannot be read: {error}") from None
        if not (named := content.get("project", {}).get("entry-points", {}).get(GROUP)):
            raise CheckFailed(f"name its module under [project.entry-points.{GROUP}]")
        self._points = [EntryPoint(name, value, GROUP) for name, value in named.items()]
        return ", ".join(f"{each.name} = {each.value}" for each in self._points)

    def _loads(self) -> str:
        invocation = self._invocation
        if not (invocation.args.live and self._points):
            raise NotRun("needs --live" if self._points else "needs extension.entry_point to pass")
        installed = [each.name for each in self._points if each.name in invocation.host.plugins]
        modules = [self._import(each) for each in self._points if each.name not in installed]
        plugins = [SessionRunner(), *modules]
        with closing(invocation.open_host(self._scratch / "home", plugins=plugins)) as host:
            host.collect(hooks.artemis_commands)
            own = {*installed, *(set(host.plugins) - set(invocation.host.plugins))}
            bundled = [
                host.packages.read_manifest(offer.value).id
                for offer in host.collect(hooks.artemis_packages)
                if offer.plugin in own
            ]
            for name in bundled:
                if sys.platform in host.packages.version(name).manifest.platforms:
                    host.packages.enable(name)
            task = host.tasks.skip(host.tasks.enqueue(Case("CHECK", "Report", mode=MODE)).id)
            host.get(Exports).task(task.id, "docx", to=self._scratch / "report.docx")
        copy = f"the installed {', '.join(installed)}" if installed else "this folder's code"
        packages = f", accepted its package {', '.join(bundled)}" if bundled else ""
        return f"a host opened with {copy}{packages}, and wrote a Word report"

    def _import(self, point: EntryPoint) -> object:
        usual, folder = sys.path[:], self._folder.resolve()
        sys.path[:0] = [str(folder), str(folder / "src")]
        try:
            return point.load()
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise CheckFailed(f"{point.value} cannot be imported ({cause}); mend it") from None
        finally:
            sys.path[:] = usual
