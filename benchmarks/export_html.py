"""The offline report of very large batches."""

from benchmarks.export import screenshot
from benchmarks.export_cost import batch_of_copies, export_cost, scratch_stage
from benchmarks.measure import Result, wall_seconds
from tests.support.browser import chromium, visiting
from tests.support.staged_runs import picture

SIZE = (400, 250)


def opening_seconds(folder):
    """Until the list can be used, and then until a case shows its picture."""
    with chromium() as browser, visiting(browser, f"{folder.as_uri()}/") as context:
        page = context.new_page()

        def browse():
            page.goto("index.html")
            page.locator(".live #cases a").first.click()
            page.locator("img").first.scroll_into_view_if_needed()
            page.locator("img").first.evaluate("image => image.decode()")

        return wall_seconds(browse)


def run():
    with scratch_stage() as (stage, scratch):

        def ten_steps(run):
            stage.click(stage.shot("after", picture()))
            for number in range(9):
                with run.step(f"Step {number}"):
                    pass

        folder = scratch / "many"
        cost = export_cost(stage, batch_of_copies(stage, ten_steps, 10_000), "html", folder)
        detail = f"{cost.peak:.0f} MB at the peak"
        yield Result("10,000 tasks of 10 steps and a picture", cost.cpu, "CPU s", detail=detail)
        yield Result("opening them, and one case", opening_seconds(folder), "s", at_most=5)

        def one_screenshot(run):
            stage.click(stage.shot("after", screenshot(run.case.id, SIZE), size=SIZE))

        folder, (batch, _tasks) = scratch / "large", stage.batch(*[one_screenshot] * 2000)
        cost = export_cost(stage, batch, "html", folder)
        assert sum(path.stat().st_size for path in folder.rglob("*.png")) > 2000 * 300_000
        name, detail = "peak memory with 2,000 screenshots of 300 kB", f"{cost.cpu:.1f} CPU seconds"
        yield Result(name, cost.peak, "MB", at_most=200, detail=detail)
        yield Result("opening them, and one case", opening_seconds(folder), "s", at_most=5)
