"""Runs the sample's cases in a home of their own, writes the reports and shows them."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Thread

from attrs import evolve

from artemis_builtins.demo.browser import InstalledBrowser
from artemis_hookspecs import (
    Batch,
    Case,
    CaseFiles,
    Exports,
    HostAPI,
    Invocation,
    Progress,
    TaskFilter,
    TaskRecord,
    UnavailableError,
    WebApp,
)

CASE_FILE = Path(__file__).with_name("sample") / "cases.yaml"
BUGGY_CASE, WRONG_TOTAL = "SHOP-3", "¥228.00"
# What a browser needs to find the user's session. Keys and a case's secrets are not among it.
_FOR_BROWSER = re.compile(
    r"BROWSER|HOME|USER|LOGNAME|PATH|TZ|TMPDIR|LANG|LANGUAGE|LC_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY"
    r"|DBUS_SESSION_BUS_ADDRESS|XDG_\w+|XMODIFIERS|(GTK|QT)_IM_MODULE|WSL_\w+|(?i:\w+_proxy)"
    r"|(LOCAL)?APPDATA|COMSPEC|PATHEXT|PROGRAM\S+|SYSTEM(DRIVE|ROOT)|TE?MP|USERPROFILE|WINDIR"
)


def run(invocation: Invocation) -> int:
    args = invocation.args
    folder = (args.dir or Path(mkdtemp(prefix="artemis-demo-"))).absolute()
    host = invocation.open_host(folder / "home")
    browser = InstalledBrowser(args.browser or host.settings.get("demo.browser"))
    host.packages.enable("cua-driver")
    if any(package.id == "task-review" for package in host.packages.list()):
        host.packages.enable("task-review")
    invocation.note(f"Testing a sample tea shop in {browser.path}. One case will find a real bug.")
    progress = host.get(Progress)
    with TemporaryDirectory(prefix="artemis-browser-", ignore_cleanup_errors=True) as profiles:
        cases = [
            _in_browser(case, browser, Path(profiles, case.id))
            for case in host.get(CaseFiles).read([CASE_FILE])
        ]
        batch = progress.run(invocation, _submit(invocation, host, cases).id)
    tasks = host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True)
    surprises = [task.case_id for task in tasks if not _as_designed(host.tasks.get(task.id))]
    cancelled = any(task.status == "cancelled" for task in tasks)
    reports = [] if cancelled else _write_reports(host, batch, folder / "reports")
    view = shlex.join(["artemis", "--home", str(host.home), "serve"])
    lines = [
        progress.summary(batch.id),
        "",
        "The demo was cancelled." if cancelled else _conclusion(surprises),
        "",
        *(f"Report       {report}" for report in reports),
        f"Case file    {CASE_FILE}",
        f"Data folder  {host.home}",
        f"Console      {view}",
    ]
    invocation.show(
        {
            "batch_id": batch.id,
            "tasks": tasks,
            "as_designed": not surprises,
            "home": host.home,
            "reports": reports,
            "case_file": CASE_FILE,
        },
        "\n".join(lines),
    )
    if _has_terminal() and not (args.no_serve or invocation.json or cancelled):
        _serve(invocation, host, batch)
    return 1 if surprises else 0


def _conclusion(surprises: Sequence[str]) -> str:
    if surprises:
        return f"The demo did not end as designed: see {', '.join(surprises)} above."
    return f"That is as designed: {BUGGY_CASE} found that the coupon ignores the quantity."


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _in_browser(case: Case, browser: InstalledBrowser, profile: Path) -> Case:
    command = browser.command(CASE_FILE.with_name("shop.html").as_uri(), profile)
    own = [option for option in case.apps["shop"][1:] if not option.startswith("--app=")]
    return evolve(case, apps={"shop": list(dict.fromkeys([*command, *own]))})


def _submit(invocation: Invocation, host: HostAPI, cases: Sequence[Case]) -> Batch:
    def submit(desktop: str) -> Batch:
        placed = [
            evolve(case, settings={**case.settings, "desktop.mode": desktop}) for case in cases
        ]
        return host.tasks.submit(placed, "ARTEMIS demo")

    try:
        return submit(invocation.args.desktop)
    except UnavailableError as error:
        if invocation.args.desktop == "current":
            raise
        if _has_terminal():
            invocation.note(f"{error}\nUse your own screen, mouse and keyboard instead? [y/N]")
            if sys.stdin.readline().strip().lower() in ("y", "yes"):
                return submit("current")
        raise UnavailableError(
            f"{error}\nTo let the demo use your own screen, run `artemis demo --desktop current`."
        ) from None


def _as_designed(task: TaskRecord) -> bool:
    if task.case_id != BUGGY_CASE:
        return task.verdict == "passed"
    found = [check for check in task.checks if check.outcome == "failed"]
    return task.verdict == "failed" and any(WRONG_TOTAL in check.detail for check in found)


def _write_reports(host: HostAPI, batch: Batch, folder: Path) -> list[Path]:
    folder.mkdir(exist_ok=True)
    exports = host.get(Exports)
    reports = [exports.batch(batch.id, "docx", to=folder / "all-cases.docx")]
    for task in host.tasks.list(TaskFilter(batch_id=batch.id), oldest_first=True):
        reports.append(exports.task(task.id, "docx", to=folder / f"{task.case_id}.docx"))
    reports.append(exports.batch(batch.id, "xlsx", to=folder / "all-cases.xlsx"))
    return [*reports, exports.batch(batch.id, "html", to=folder / "html") / "index.html"]


def _open_in_browser(link: str) -> None:
    env = {name: value for name, value in os.environ.items() if _FOR_BROWSER.fullmatch(name)}
    opener = [sys.executable, "-I", "-m", "webbrowser", link]
    subprocess.run(opener, env=env, stdout=subprocess.DEVNULL, start_new_session=True)


def _serve(invocation: Invocation, host: HostAPI, batch: Batch) -> None:
    def ready(link: str) -> None:
        invocation.note(f"\nThe console is at {link}\nPress Ctrl-C to stop it.")
        # With no display, `webbrowser` would fill this terminal with a text browser.
        if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
            Thread(target=_open_in_browser, args=[link], daemon=True).start()

    with suppress(KeyboardInterrupt):
        host.get(WebApp).serve(0, ready, f"/batches/{batch.id}")
