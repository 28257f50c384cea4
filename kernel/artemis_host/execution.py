"""Takes one task from the queue to its end."""

import shutil
from contextlib import ExitStack

from artemis_hookspecs import (
    ArtemisError,
    ConflictError,
    Runner,
    Status,
    StoreError,
    UnavailableError,
    Verdict,
)
from artemis_host import verdicts
from artemis_host.core import Core
from artemis_host.run import Stop, TaskRun
from artemis_host.states import finish


def execute(core: Core, task_id: str, runner: Runner | None) -> None:
    with ExitStack() as stack:
        try:
            stack.enter_context(core.store.locks.hold(task_id, 0.5))
        except ConflictError:
            raise ConflictError(f"task {task_id} is already being run") from None
        task = core.queries.summary(task_id)
        if task.started_at:
            raise ConflictError(f"task {task_id} has already run; rerun it as a new task")
        if task.finished:
            return
        try:
            if runner is None:
                raise UnavailableError(f"no plugin runs the mode '{task.mode}'")
            run = TaskRun(core, task_id)
            stack.callback(run.admission.release)
            if run.admission.acquire():
                _run(core, run, runner)
        except StoreError:
            raise
        except ArtemisError as error:
            finish(core, task_id, "failed", str(error), Verdict("blocked"))
        except KeyboardInterrupt:
            finish(core, task_id, "cancelled", "it was cancelled")
            raise


def _run(core: Core, run: TaskRun, runner: Runner) -> None:
    status: Status = "failed"
    reason = ""
    verdict: Verdict | None = None
    try:
        try:
            run.begin()
            claimed = runner.run(run)
            run.let_go()  # Only now is the video that a check may need complete.
            verdict = verdicts.checked(core, run.task_id, claimed, run.ledger.mask)
            status, reason = "completed", verdict.reason
        finally:
            # Whatever the runner made of being stopped, the stop is what ended the task.
            if run.stopped:
                verdict = None
                raise run.stopped
    except Stop as stop:
        status, reason = stop.status, str(stop)
        verdict = Verdict(stop.verdict) if stop.verdict else None
    except StoreError as error:
        status, reason = "failed", str(error)
        raise
    except ArtemisError as error:
        reason, verdict = str(error), Verdict("blocked")
    except (Exception, SystemExit) as error:
        import traceback

        reason = f"the {runner.mode} runner raised {type(error).__name__}: {error}"
        details = run.mask("".join(traceback.format_exception(error)))
        run.attach(details.encode(), name="runner.log", media_type="text/plain", kind="log")
    except BaseException:
        status, reason = "cancelled", "it was cancelled"
        raise
    finally:
        wind_up(core, run, status, reason, verdict)


def wind_up(core: Core, run: TaskRun, status: Status, reason: str, verdict: Verdict | None) -> None:
    try:
        run.clean_up()
        run.ledger.keep_leftovers()
        shutil.rmtree(run.ledger.workplace, ignore_errors=True)
    except (OSError, StoreError) as error:
        run.warn(f"files left in the trace folder were not stored: {error}")
        if run.ledger.mask.active:
            shutil.rmtree(run.ledger.workplace, ignore_errors=True)
    finally:
        finish(core, run.task_id, status, run.mask(reason), verdict)
