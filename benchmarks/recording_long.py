"""One long recording of the scene: `python -m benchmarks.recording_long [MINUTES]`."""

import os
import statistics
import sys

from benchmarks.recording_stage import SCALE, cpu, performed
from tests.support.video import first_sightings


def main(minutes):
    def play(stage):
        recorder, memory = stage.record(), []
        start = cpu(recorder), cpu(stage.x_server)
        for _ in range(minutes):
            stage.page.evaluate("act(60)")
            memory.append(recorder.memory_full_info())
        used = cpu(recorder) - start[0], cpu(stage.x_server) - start[1]
        return used, memory, stage.page.evaluate("times")

    with performed(play) as (task, (used, memory, times)):
        seen = first_sightings(task.segments, SCALE)
        size = sum(segment.path.stat().st_size for segment in task.segments)
    changes = {int(number): at / 1000 for number, at in times.items() if number != "1"}
    lags = [(seen[number] - at) * 1000 for number, at in changes.items() if number in seen]
    tenth = max(1, len(lags) // 10)
    print(f"{size / 1e6:.1f} MB in {len(task.segments)} segments, gaps: {task.gaps}")
    print(f"CPU: recorder {used[0]:.1f} s, X server (drawing included) {used[1]:.1f} s")
    print("Resident MB by minute:", *(round(each.rss / 1e6) for each in memory))
    print("Of those, not shared:", *(round(each.uss / 1e6) for each in memory))
    print(f"{len(lags)} of {len(changes)} changes are in the video")
    print(
        f"From the page's change to its frame: median {statistics.median(lags[:tenth]):.0f} ms in "
        f"the first tenth, {statistics.median(lags[-tenth:]):.0f} ms in the last; "
        f"95% within {statistics.quantiles(lags, n=20)[-1]:.0f} ms, worst {max(lags):.0f} ms"
    )
    print(f"Load average at the end: {os.getloadavg()[2]:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 30)
