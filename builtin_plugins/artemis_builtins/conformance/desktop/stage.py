"""One task, with the page open in a browser that the package under test has launched."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from PIL import Image, ImageChops, ImageFilter

from artemis_builtins.conformance.desktop.page import Page, State
from artemis_builtins.conformance.rehearsal import ending
from artemis_builtins.conformance.trial import PackageTrial
from artemis_builtins.conformance.waiting import eventually
from artemis_hookspecs import Browser, Call, CheckFailed, Evidence, NotRun
from artemis_hookspecs.pictures import open_picture

Colour = tuple[int, int, int]

# The colours of the page's marks and of the window that covers it.
START, END, LIST, COVER = (255, 0, 255), (0, 255, 255), (255, 255, 0), (0, 0, 255)
COVER_TITLE = "ARTEMIS cover"
FULL_SIZE = 2560
SETTLE_SECONDS = 10
_OPTIONS = (
    *("--window-size=640,400", "--window-position=40,40", "--disable-popup-blocking"),
    *("--force-color-profile=srgb", "--no-proxy-server"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
)


class Stage:
    def __init__(self, trial: PackageTrial) -> None:
        capabilities = trial.package.manifest.capabilities
        self.tools = capabilities.tools if capabilities else {}
        self.window: Mapping[str, Any] = {}
        wanted = {"recording.enabled": True, "recording.scope": "window"}
        settings = {key: value for key, value in wanted.items() if trial.has_setting(key)}
        with ExitStack() as stack:
            self.page = stack.enter_context(closing(Page()))
            browser = trial.host.get(Browser).command(self.page.url, trial.folder / "browser")
            apps = {"page": [*browser, *_OPTIONS]}
            self.session = stack.enter_context(
                trial.session("Drive a page", apps=apps, settings=settings)
            )
            trial.lingering.enter_context(stack.pop_all())

    def call(self, tool: str, **arguments: Any) -> Call:
        """Call a tool on the page's window, whatever comes of it."""
        if tool not in self.tools:
            raise NotRun(f"it has no tool {tool}")
        window = {} if tool in ("launch", "find_windows") else self.window
        return self.session.call(tool, {**window, **arguments})

    def do(self, tool: str, **arguments: Any) -> Call:
        call = self.call(tool, **arguments)
        if call.outcome != "completed":
            raise CheckFailed(f"{tool} ended {ending(call)}; it should complete here")
        return call

    def begin(self, step: str) -> Call:
        """Name the next calls, clear the page, and observe it."""
        self.session.step = step
        self.page.order("forget")
        return self.do("observe")

    def control(self, seen: Call, role: str, name: str) -> Mapping[str, Any]:
        for control in seen.data.get("controls", ()):
            if (control.get("role"), control.get("name")) == (role, name):
                return dict(control)
        raise CheckFailed(f"observe lists no {role} '{name}'; list every control that is showing")

    def aim(self, seen: Call, colour: Colour) -> dict[str, Any]:
        """The arguments for the middle of a mark, found in the picture's own pixels."""
        if not (box := find(picture_of(seen), colour)):
            raise CheckFailed("the picture does not show the page; capture the window asked for")
        x, y = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
        return {"capture_id": seen.data["capture_id"], "x": x, "y": y}

    def place(self) -> object:
        """The bounds of the page's window, asked for without a new observation."""
        windows = self.do("find_windows", pid=self.window["pid"]).data["windows"]
        return next((each["bounds"] for each in windows if address(each) == self.window), None)

    def _covers(self) -> Any:
        return self.do("find_windows", title=COVER_TITLE).data["windows"]

    @contextmanager
    def covered(self) -> Iterator[Mapping[str, Any]]:
        """Another window is in front of the page, and has the keyboard."""
        self.page.order("cover")
        try:
            if not (covers := eventually(self._covers, SETTLE_SECONDS)):
                raise CheckFailed("find_windows misses a new window; list every open one")
            if not _cover_has_focus(self.page.awaiting(_cover_has_focus, SETTLE_SECONDS)):
                raise NotRun("the system did not put the check's second window in front")
            yield address(covers[0])
        finally:
            self.page.order("uncover")
            eventually(lambda: not self._covers(), SETTLE_SECONDS)


def _cover_has_focus(state: State) -> bool:
    return bool(state["coverFocused"] and not state["focused"])


def address(window: Mapping[str, Any]) -> dict[str, Any]:
    return {"pid": window["pid"], "window_id": window["window_id"]}


def picture_of(call: Call) -> Evidence:
    if not (pictures := [each for each in call.evidence if each.kind == "image"]):
        raise CheckFailed(f"{call.tool} attached no picture; attach the one that it took")
    return pictures[-1]


def find(picture: Evidence, colour: Colour) -> tuple[int, int, int, int] | None:
    with open_picture(picture.path, screenshot=True) as opened:
        return box_of(opened.convert("RGB"), colour)


def box_of(pixels: Image.Image, colour: Colour) -> tuple[int, int, int, int] | None:
    """The box around the pixels of nearly this colour."""
    red, green, blue = ImageChops.difference(pixels, Image.new("RGB", pixels.size, colour)).split()
    distance = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    # The filter drops lone pixels, such as the coloured fringes of text.
    near = distance.point(lambda value: 255 if value < 40 else 0).filter(ImageFilter.MinFilter(3))
    return near.getbbox()
