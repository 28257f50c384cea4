"""The loop: show the model how things stand, and do the one thing that it asks for."""

from functools import cached_property
from typing import NoReturn

from artemis_builtins.agent import instructions, tools
from artemis_builtins.agent.asking import MAX_SLIPS, Asker, Halt, Question, Slip
from artemis_builtins.agent.circles import Circles
from artemis_builtins.agent.consulting import case_text
from artemis_builtins.agent.course import Course
from artemis_builtins.agent.goals import Goal
from artemis_builtins.agent.guidance import Inbox
from artemis_builtins.agent.moves import Move
from artemis_builtins.agent.preparing import app_homes
from artemis_builtins.agent.showing import Shown, one_line, quoted, show
from artemis_builtins.agent.translating import Translator, call_move
from artemis_hookspecs import ModelReply, ModelTool, Run, Scripts, Sight, ToolRequest

_RECENT_GUIDANCE, _RECENT_CHECKS = 10, 20


class Actor:
    def __init__(self, run: Run, course: Course, asker: Asker, inbox: Inbox) -> None:
        self._run, self._course, self._asker, self._inbox = run, course, asker, inbox
        scripts = run.host.get(Scripts)
        self._devices = {k: v for k, v in scripts.devices().items() if v in run.packages}
        self._apps = {k: v for k, v in app_homes(scripts, run.case).items() if v in self._devices}
        self._acting = {
            tool.name: tool for tool in tools.acting(list(self._devices), list(self._apps))
        }
        self._translator, self._circles = Translator(course), Circles()
        self._notes = self._find = ""
        self._remarks: list[str] = []
        self._view = Shown("")

    @cached_property
    def _granted(self) -> dict[str, ModelTool]:
        return tools.granted(self._run, list(self._devices.values()))

    @cached_property
    def _skills(self) -> str:
        return instructions.skills(self._run)

    def pursue(self, goal: Goal) -> NoReturn:
        """Take turns until the goal, a budget or the model's conduct raises an ending."""
        own = goal.tools(screen=bool(self._devices), results=bool(self._granted))
        goal_tools = {tool.name: tool for tool in own}
        offered = [*self._acting.values(), *self._granted.values(), *goal_tools.values()]
        if not self._asker.model().sees_pictures:
            offered = [tool for tool in offered if tool.name != "click_at"]
        if self._devices and not (self._course.count or self._apps):
            self._course.look()
        slips = 0
        while True:
            self._take_guidance()
            resumes = self._run.resumes
            question = Question(
                goal.purpose, goal.instructions + self._skills, offered, self._situation(goal)
            )
            try:
                reply = self._asker.ask(question)
                self._remarks, self._find = [], ""
                if resumes != self._run.resumes and isinstance(self._course.on_show, Sight):
                    self._course.look()
                elif not self._inbox.waiting():
                    self._obey(reply, goal, goal_tools)
                slips = 0
            except Slip as slip:
                self._remarks = [f"Nothing was done: {slip}"]
                if (slips := slips + 1) == MAX_SLIPS:
                    reason = f"the model gave {slips} unusable replies in a row; the last: {slip}"
                    raise Halt("unverified", reason) from None

    def _take_guidance(self) -> None:
        for text in self._inbox.take():
            with self._run.step(f"guidance: {one_line(text, 200)}"):
                self._course.log("new guidance", "see above")
            self._circles.forget()

    def _situation(self, goal: Goal) -> Shown:
        course, room = self._course, self._asker.room
        if course.on_show:
            self._view = show(course.on_show, room, self._find)
        elif self._devices:
            remark = course.remark or "Not observed yet: `launch` an application, or `look`."
            self._view = Shown(f"# Screen of the {course.stage.device} (data)\n{remark}")
        checks = [f"{one_line(c.description, 160)}: {c.outcome}" for c in course.checks]
        history = list(course.history)[-max(room // 400, 3) :]
        lists = {
            "Applications": [f"{name} ({device})" for name, device in self._apps.items()],
            "Guidance": [quoted(text, 2100) for text in self._inbox.read[-_RECENT_GUIDANCE:]],
            "Your notes": [quoted(self._notes, 2100)] if self._notes else [],
            "Checks so far": checks[-_RECENT_CHECKS:],
            "Steps so far (data)": history,
            "Your last reply": [one_line(remark, 600) for remark in self._remarks],
        }
        parts = ["\n".join([f"# {title}", *lines]) for title, lines in lists.items() if lines]
        parts = [case_text(self._run.case), goal.briefing(), *parts, self._view.text]
        return Shown("\n\n".join(filter(None, parts)), self._view.picture)

    def _obey(self, reply: ModelReply, goal: Goal, goal_tools: dict[str, ModelTool]) -> None:
        """Requests run in order, up to the first after which the model has to look again."""
        if not reply.requests:
            raise Slip("words alone do nothing and prove nothing; call a tool")
        shown = self._course.on_show
        for number, request in enumerate(reply.requests, 1):
            self._watch_for_circles(request)
            if request.name in goal_tools:
                given = tools.arguments_of(request, goal_tools[request.name])
                goes_on = goal.use(request.name, given) and _alike(shown, self._course.on_show)
            else:
                goes_on = self._act(request, goal.label)
            if not goes_on:
                if left := [quoted(each.name, 80) for each in reply.requests[number:]]:
                    self._remarks.append(f"One action at a time. Not run: {', '.join(left)}")
                return

    def _watch_for_circles(self, request: ToolRequest) -> None:
        if request.name != "wait":
            what = {key: value for key, value in request.arguments.items() if key != "intent"}
            if warning := self._circles.visit(self._view.text, f"{request.name} {quoted(what)}"):
                self._remarks.append(warning)

    def _act(self, request: ToolRequest, label: str) -> bool:
        course = self._course
        if request.name not in self._acting:
            course.perform(self._call(request), label)
            return False
        given = tools.arguments_of(request, self._acting[request.name])
        if request.name == "note":
            self._notes = given["text"]
            return True
        if request.name == "look":
            course.look()
            course.log("look", "ok")
            self._find = given.get("find", "")
            return False
        if request.name == "launch" and self._apps[given["app"]] != course.stage.device:
            course.perform(Move({"device": self._apps[given["app"]]}), label)
        picture = self._view.picture if self._asker.model().sees_pictures else None
        course.perform(self._translator.action(request.name, given, picture), label)
        return False

    def _call(self, request: ToolRequest) -> Move:
        for tool, offered in self._granted.items():
            if offered.name == request.name:
                if request.problem:
                    raise Slip(f"{request.name}: {request.problem}")
                return call_move(self._run, tool, request.arguments)
        raise Slip(f"there is no tool {quoted(request.name, 80)}")


def _alike(before: object, after: object) -> bool:
    """Whether the numbers of the controls still mean what the model saw."""
    if isinstance(before, Sight) and isinstance(after, Sight):
        return before.controls == after.controls
    return before is after
