"""The `Scripts` service, as another runner uses it."""

import pytest

from artemis_hookspecs import Case, InputError, Runner, Scripts, Verdict, hookimpl
from tests.support.scripted_screen import ScriptedScreen, control


def test_steps_go_on_after_one_that_was_refused_or_did_not_fit(open_host):
    screen = ScriptedScreen()
    screen.show(control("button", "Save"), control("button", "Save"))

    def play(run):
        stage = run.host.get(Scripts).stage(run)
        with pytest.raises(InputError, match="did you mean 'launch'"):
            stage.perform({"lanch": "app"})
        assert stage.perform({"launch": "app"}).ending is None
        ambiguous = stage.perform({"click": "Save"})
        assert (ambiguous.ending, ambiguous.misfit, screen.inputs) == ("failed", True, [])
        with run.step("Save the second") as step:
            stage.perform({"click": stage.selector(stage.look(), 1)}, step)
        return Verdict("passed", checks=(stage.perform({"expect": "Save"}).check,))

    class Own:
        @hookimpl
        def artemis_runners(self):
            return [Runner("own", play)]

    host = open_host(plugins=[screen, Own()], settings={"script.timeout": 0, "script.settle": 0})
    host.packages.enable("cua-driver")
    task = host.tasks.run(Case("A", "A", mode="own", plugins="cua-driver", apps={"app": ["app"]}))

    assert task.verdict == "passed", task.reason
    assert [step.status for step in task.steps] == ["done", "failed", "done", "done"]
    assert len(screen.inputs) == 1
