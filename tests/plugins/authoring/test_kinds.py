import re
from pathlib import Path
from types import ModuleType

from tests.support.packages import manifest, write_package

MANUAL = Path(__file__).parents[3] / "docs/review.md"
WIDTH = {"preferred": 320, "minimum": 240, "maximum": 480}


def test_the_manuals_kinds_of_field_and_panel_pass_the_checks(command, tmp_path):
    kinds = ModuleType("kinds")
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)[1], vars(kinds))
    panels = [
        {"id": kind, "title": kind, "side": "left", "kind": kind, "width": WIDTH}
        for kind in ("form", "counts")
    ]
    fields = [{"id": "score", "label": "Score", "kind": "score"}]
    folder = write_package(tmp_path, manifest(workspace={"panels": panels, "fields": fields}))
    assert "needs the extension that adds it" in command("check", folder, exit=1)
    passed = {each["id"] for each in command.json("check", folder, plugins=[kinds])["passed"]}
    assert {"workspace.panels", "workspace.fields", "workspace.export"} <= passed
