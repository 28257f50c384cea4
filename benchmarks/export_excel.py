"""Excel's memory as the rows grow, and a repeated download."""

from python_calamine import CalamineWorkbook

from benchmarks.export_cost import batch_of_copies, export_cost, scratch_stage
from benchmarks.measure import Result
from tests.support.staged_runs import picture

STEPS = 100


def run():
    with scratch_stage() as (stage, scratch):

        def play(_run):
            for number in range(STEPS):
                stage.click(*[stage.shot("after", picture())] if number % 10 == 0 else [])

        small, large = (batch_of_copies(stage, play, rows // STEPS) for rows in (10_000, 100_000))
        path = scratch / "report.xlsx"
        few, many = (export_cost(stage, batch, "xlsx", path) for batch in (small, large))
        assert CalamineWorkbook.from_path(path).get_sheet_by_name("Steps").height == 100_001
        detail = f"{many.peak:.0f} against {few.peak:.0f} MB; {many.cpu:.1f} CPU seconds"
        name = "Excel's peak memory with 100,000 step rows, over 10,000"
        yield Result(name, many.peak / few.peak, at_most=1.2, detail=detail)

        first, again = (export_cost(stage, small, "xlsx") for _ in range(2))
        detail = f"{again.cpu:.2f} against {first.cpu:.2f} CPU seconds"
        yield Result(
            "a repeated download, times faster", first.cpu / again.cpu, at_least=3, detail=detail
        )
