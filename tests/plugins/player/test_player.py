import base64
import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from queue import Queue

import av
import pytest
from PIL import Image
from playwright.sync_api import expect

from artemis_builtins.player.stills import still
from artemis_hookspecs import Exports, NotFoundError
from tests.support.browser import (
    NARROW,
    WIDE,
    overflows,
    serious_violations,
    signed_in,
    visiting,
)
from tests.support.video import number_in
from tests.support.waiting import eventually

ON_DESKTOP = (1, 3, 6, 7)
NO_DECODER = "HTMLMediaElement.prototype.canPlayType = () => ''"
NO_HEVC = "HTMLMediaElement.prototype.canPlayType = type => type.includes('hvc1') ? '' : 'maybe'"
PICTURE = """replay => {
  const shown = [...replay.querySelectorAll(":is(video, canvas, img):not([hidden])")].at(-1);
  const ready = replay.querySelector("[data-part=screen]").ariaBusy === "false";
  if (!shown || !ready || replay.dataset.showing !== "video") return null;
  const canvas = document.createElement("canvas");
  canvas.width = shown.videoWidth ?? shown.naturalWidth ?? shown.width;
  canvas.height = shown.videoHeight ?? shown.naturalHeight ?? shown.height;
  canvas.getContext("2d").drawImage(shown, 0, 0);
  return canvas.toDataURL().split(",")[1];
}"""


class Player:
    def __init__(self, page):
        self.page, self.replay = page, page.locator("video-replay")
        expect(self.part("slider")).to_be_visible()

    def part(self, name):
        return self.replay.locator(f"[data-part={name}]")

    def choose(self, number):
        self.page.locator(f"#step-{number} .step-link").click()
        expect(self.page.locator(f"#step-{number}")).to_have_attribute("aria-current", "step")

    def number(self):
        """What the picture shows, or None while it is loading."""
        png = self.replay.evaluate(PICTURE)
        return png and number_in(Image.open(io.BytesIO(base64.b64decode(png))))

    def shows(self, number):
        eventually(lambda: self.number() == number, f"the player shows {number}", 30)

    @property
    def time(self):
        return int(self.replay.get_attribute("data-time"))

    def is_playing(self):
        """By the button, which must agree with the video."""
        labelled = self.part("play").get_attribute("aria-label") == "Pause video"
        state = "r => [r.dataset.showing, !r.querySelector('video').paused]"
        showing, running = self.replay.evaluate(state)
        assert showing != "video" or running == labelled
        return labelled


@contextmanager
def watching(browser, filmed, task=None, script="", **options):
    with visiting(browser, filmed.address, **options) as context:
        context.add_init_script(script)
        yield Player(signed_in(context, f"/tasks/{(task or filmed.task).id}"))


@pytest.fixture
def player(browser, filmed):
    with watching(browser, filmed) as opened:
        yield opened


@pytest.mark.parametrize("script", ["", NO_DECODER], ids=["video", "no decoder"])
def test_clicking_a_step_shows_its_frame_across_idling_a_pause_and_two_sources(
    browser, filmed, script
):
    task = filmed.task
    with watching(browser, filmed, script=script) as player:
        for number in (1, 2, 3, 5, 6, 7, 8, 3, 1, 5):
            player.choose(number)

            player.shows(number)
            resource = "desktop:local" if number in ON_DESKTOP else "panel:1"
            expect(player.replay).to_have_attribute("data-resource", resource)
            step = task.steps[number - 1]
            ended = (step, *step.calls)[-1].ended_at - task.started_at
            assert -1 <= player.time - ended.total_seconds() * 1000 <= 101
            assert not player.is_playing()
            expect(player.replay.locator("img" if script else "video")).to_be_visible()

        player.page.keyboard.press("b")
        player.shows(2)


def test_playing_stays_playing_and_the_steps_follow_the_video(player):
    player.part("speed").select_option("0.25")
    player.choose(2)
    player.part("play").click()

    player.choose(1)
    assert player.is_playing()
    expect(player.replay).to_have_attribute("data-resource", "desktop:local")
    player.part("speed").select_option("8")

    expect(player.page.locator("#step-8")).to_have_attribute("aria-current", "step")
    expect(player.part("play")).to_have_attribute("aria-label", "Play video")
    player.shows(8)
    assert not player.is_playing()


def test_skipping_idle_time_leaps_to_just_before_the_next_change(player):
    player.choose(2)
    player.page.keyboard.press("i")
    player.part("speed").select_option("2")
    leaps = """replay => new Promise(done => {
      let [last, leap] = [replay.time, 0];
      new MutationObserver(() => {
        leap = Math.max(leap, replay.time - last);
        last = replay.time;
        if (document.getElementById("player").dataset.step >= 3) done(leap);
      }).observe(replay, { attributes: true });
      replay.play();
    })"""

    assert player.replay.evaluate(leaps) > 1500


def test_frames_can_be_stepped_through_also_across_a_gap(player):
    player.choose(2)
    player.shows(2)

    # The panel still showed 2 when its video began again after the pause.
    for key, number in zip("...,,,,", (2, 5, 8, 5, 2, 2, 0), strict=True):
        before = player.time
        player.page.keyboard.press(key)
        player.shows(number)
        assert player.time > before if key == "." else player.time < before


def test_a_step_without_video_shows_its_log_and_the_reason(player):
    player.choose(3)
    player.shows(3)

    player.choose(4)

    expect(player.part("absence")).to_have_text(
        "No video: this step used no source that was recorded"
    )
    expect(player.page.locator("#stage")).to_contain_text("all quiet")
    expect(player.part("screen")).to_be_hidden()


def test_gaps_are_hatched_with_their_reason_and_never_show_a_stale_frame(player):
    player.choose(3)
    player.shows(3)
    paused = player.replay.locator("[data-resource='desktop:local'] > [title*='paused']")
    assert "gradient" in paused.evaluate("gap => getComputedStyle(gap).backgroundImage")

    paused.click()

    expect(player.part("gap")).to_have_text("No video: the task was paused")
    expect(player.part("picture")).to_be_hidden()
    player.part("names").get_by_text("panel:1").click()
    player.part("slider").press("Home")
    expect(player.part("gap")).to_contain_text("recording starts when the source is first used")
    # Past the end of the video, as when a worker has not sent it yet, the screenshot is followed.
    player.replay.evaluate("replay => replay.follow(true)")
    expect(player.replay).to_have_attribute("data-showing", "step")


def test_each_step_has_one_marker_and_only_real_points_are_drawn(player):
    markers = player.part("markers").locator("span")
    titles = [marker.get_attribute("title") for marker in markers.all()]
    assert [title.split()[0] for title in titles] == [*"12345678"]
    assert titles[0] == "1 · Draw <b>1</b>"

    markers.first.click()
    player.shows(1)
    line = player.part("marks").locator("line")
    ends = [float(line.get_attribute(name)) for name in ("x1", "y1", "x2", "y2")]
    assert ends == pytest.approx([240, 160, 360, 240])
    expect(player.part("marks")).to_be_visible()

    player.choose(3)
    player.shows(3)
    expect(player.part("marks")).to_be_hidden()


def test_screenshots_can_be_shown_instead(player):
    player.choose(3)

    player.page.keyboard.press("v")

    expect(player.page.locator("#stage img")).to_be_visible()
    expect(player.part("screen")).to_be_hidden()


def shows_from_disk(player, number):
    """A page from disk may not read its own video's pixels, so the screen is read instead."""
    video = player.replay.locator("canvas")
    unscaled = {"objectFit": "none", "objectPosition": "0 0"}
    video.evaluate("(video, style) => void Object.assign(video.style, style)", unscaled)
    player.part("markers").locator("span").nth(number - 1).click()
    expect(player.page.locator(f"#step-{number}")).to_have_attribute("aria-current", "step")
    expect(player.part("screen")).to_have_attribute("aria-busy", "false")
    eventually(lambda: number_in(Image.open(io.BytesIO(video.screenshot()))) == number, timeout=20)


def test_hevc_is_replayed_whether_or_not_the_browser_can_decode_it(browser, filmed, tmp_path):
    studio = filmed.studio

    def play(take):
        for number in (1, 2, 3):
            take.show(studio.panel, number)

    task = studio.task(play, codec="hevc")
    # This browser claims more than it can do.
    boast = "HTMLMediaElement.prototype.canPlayType = () => 'probably'"
    with watching(browser, filmed, task, boast) as player:
        for number in (2, 1, 3):
            player.choose(number)
            player.shows(number)
        expect(player.part("caption")).to_contain_text("H.265")

    filmed.host.get(Exports).task(task.id, "html", to=tmp_path / "report")
    with visiting(browser, "file://") as context:
        context.add_init_script(NO_HEVC)
        (page := context.new_page()).goto((tmp_path / "report" / "index.html").as_uri())
        for number in (2, 1, 3):
            shows_from_disk(Player(page), number)
    (copy,) = (tmp_path / "report").rglob("*h264-copy*")
    assert frame_times(copy) == frame_times(task.segments[0].path)


def frame_times(path):
    with av.open(path) as video:
        return [(frame.time, frame.duration * frame.time_base) for frame in video.decode(video=0)]


def test_a_video_that_is_cut_short_gives_no_earlier_frame_for_a_later_time(filmed, tmp_path):
    segment = filmed.task.segments[0]
    last = (segment.ended_at - segment.started_at) // timedelta(milliseconds=1) - 1
    with av.open(segment.path) as video:
        end = max(packet.pos or 0 for packet in video.demux())
    (cut := tmp_path / "cut.mp4").write_bytes(segment.path.read_bytes()[:end])

    assert still(segment.path, last, growing=False)
    with pytest.raises(NotFoundError):
        still(cut, last, growing=False)


def test_a_running_task_is_shown_live_and_can_be_looked_back_at(browser, filmed):
    studio, numbers = filmed.studio, Queue()

    def play(take):
        for number in iter(numbers.get, None):
            take.show(studio.panel, number)

    task = studio.host.tasks.enqueue(studio.case(play))
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(studio.host.tasks.execute, task.id)
        try:
            numbers.put(1)
            eventually(lambda: studio.host.tasks.get(task.id).steps)
            with watching(browser, filmed, task) as player:
                player.shows(1)
                caption = "Recording · Whole screen, other apps included"
                expect(player.part("caption")).to_contain_text(caption)
                numbers.put(2)
                player.shows(2)
                player.choose(1)
                player.shows(1)
                numbers.put(3)
                player.page.locator("#follow").click()
                player.shows(3)
        finally:
            numbers.put(None)
        assert running.result().status == "completed"


@pytest.mark.parametrize(
    ("viewport", "locale", "scheme"), [(WIDE, "en-US", "light"), (NARROW, "zh-CN", "dark")]
)
def test_it_fits_beside_the_review_panels_in_both_layouts(
    browser, filmed, viewport, locale, scheme
):
    with watching(browser, filmed, viewport=viewport, locale=locale, color_scheme=scheme) as player:
        page, replay = player.page, player.page.locator("#replay")
        for toggle in page.locator(".panel-toggle").all():
            toggle.click()
        player.choose(3)
        for _layout in ("floating", "cinema"):
            player.shows(3)
            frame = page.locator("#player").bounding_box()
            for name in ("screen", "slider", "play", "screenshots"):
                box = player.part(name).bounding_box()
                assert (
                    frame["x"]
                    <= box["x"]
                    < box["x"] + box["width"]
                    <= frame["x"] + frame["width"] + 1
                )
                assert box["y"] + box["height"] <= frame["y"] + frame["height"]
            assert viewport is NARROW or frame["width"] > 0.44 * replay.bounding_box()["width"]
            assert not overflows(page)
            assert serious_violations(page) == []
            page.locator("#cinema").click()
        gap = player.replay.locator(".gap[title*='已暂停'], .gap[title*='paused']").first
        assert ("无录像：任务已暂停" in gap.get_attribute("title")) == (locale == "zh-CN")


def test_an_exported_report_plays_from_disk_without_a_request(browser, filmed, tmp_path):
    filmed.host.get(Exports).task(filmed.task.id, "html", to=tmp_path / "report", language="zh")

    with visiting(browser, "file://") as context:
        page = context.new_page()
        page.goto((tmp_path / "report" / "index.html").as_uri())
        player = Player(page)
        for number in (5, 3):
            shows_from_disk(player, number)
        page.locator("#step-4 h3 a").click()
        expect(player.part("gap")).to_have_text("无录像：此步骤未使用被录制的来源")
        expect(player.part("gap")).to_be_visible()
        assert "任务已暂停" in page.locator("body").inner_text()
