"""Children in Job Objects, which Windows ends when the host's handle closes. Not yet run."""

import shutil
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, cast

import psutil
import win32api
import win32con
import win32job

from artemis_hookspecs import UnavailableError

assert sys.platform == "win32"


class JobChild:
    def __init__(self, process: subprocess.Popen[bytes], scratch: Path | None) -> None:
        self._process, self._scratch = process, scratch
        self.pid, self.ended = process.pid, False
        self.stdin, self.stdout, self.stderr = (
            cast(IO[bytes], stream) for stream in (process.stdin, process.stdout, process.stderr)
        )
        # The type stubs wrongly say that it returns nothing.
        self._job = cast(Any, win32job).CreateJobObject(None, "")
        kind = win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(self._job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] |= win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        win32job.SetInformationJobObject(self._job, kind, limits)
        rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
        win32job.AssignProcessToJobObject(self._job, win32api.OpenProcess(rights, False, self.pid))

    def wait(self, timeout: float | None) -> int | None:
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return None

    def kill(self) -> None:
        win32job.TerminateJobObject(self._job, 1)
        deadline, kind = time.monotonic() + 20, win32job.JobObjectBasicAccountingInformation
        while win32job.QueryInformationJobObject(self._job, kind)["ActiveProcesses"]:
            if time.monotonic() > deadline:
                raise UnavailableError(f"process {self.pid} or one of its children would not end")
            time.sleep(0.01)
        self.ended = True
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)


class JobProcesses:
    def __init__(self) -> None:
        self._children: set[JobChild] = set()

    def start(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str],
        cwd: Path | None = None,
        quiet: bool = False,
        grace: float = 0,
        scratch: Path | None = None,
        preload: Sequence[str] = (),
    ) -> JobChild:
        stream = subprocess.DEVNULL if quiet else subprocess.PIPE
        # Suspended until it is in the job, so that no child of its own can start outside.
        flags = win32con.CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW
        try:
            process = subprocess.Popen(
                [shutil.which(argv[0], path=env.get("PATH")) or argv[0], *argv[1:]],
                env=env,
                cwd=cwd,
                stdin=stream,
                stdout=stream,
                stderr=stream,
                bufsize=0,
                creationflags=flags,
            )
        except OSError as error:
            raise UnavailableError(f"cannot start {argv[0]}: {error.strerror}") from error
        try:
            child = JobChild(process, scratch)
            psutil.Process(process.pid).resume()
        except BaseException:
            process.kill()
            raise
        self._children.difference_update([each for each in list(self._children) if each.ended])
        self._children.add(child)
        return child

    def close(self) -> None:
        while self._children:
            self._children.pop().kill()
