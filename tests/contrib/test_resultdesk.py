import re
import shlex

import httpx2

from tests.support.browser import TOKEN
from tests.support.contrib import CONTRIB

JUNIT = """<testsuite name="shop"><testcase classname="cart" name="结算"><failure/></testcase>
<testcase classname="cart" name="adds"/></testsuite>"""


def test_it_is_short():
    files = (CONTRIB / "resultdesk").rglob("*.py")
    assert 0 < sum(len(path.read_text("utf-8").splitlines()) for path in files) < 60


def test_the_readmes_session_under_its_own_name(contrib, artemis, tmp_path):
    own = {
        "program": [contrib("resultdesk") / "bin/resultdesk"],
        "env": {"ARTEMIS_HOME": "", "XDG_DATA_HOME": str(tmp_path), "ARTEMIS_TOKEN": TOKEN},
    }
    (tmp_path / "junit.xml").write_text(JUNIT, "utf-8")
    readme = (CONTRIB / "resultdesk/README.md").read_text("utf-8")
    importing, latest, enable, serve = map(
        shlex.split, re.findall(r"^resultdesk (.*)", readme, re.MULTILINE)
    )
    artemis(*importing, **own)
    assert artemis.json(*latest, exit=1, **own)["counts"] == {"passed": 1, "failed": 1}
    assert (tmp_path / "resultdesk").is_dir()
    artemis(*enable, **own)
    advice = artemis("plugin", "enable", "absent", exit=2, **own).stderr
    assert "`resultdesk plugin install PATH`" in advice
    refusal = artemis("run", "cases.yaml", exit=2, **own).stderr
    assert "resultdesk: error" in refusal

    server = artemis.start(*serve, "--port", "0", **own)
    address = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
    signed = {"authorization": f"Bearer {TOKEN}"}
    with httpx2.Client(base_url=address, headers=signed, trust_env=False, timeout=60) as web:
        [task] = web.get("/api/tasks?conclusion=failed").json()["tasks"]
        page = web.get(f"/tasks/{task['id']}").text
        for words in ("Result Desk", "结算", "用例执行准确性"):
            assert words in page
        assert "New task" not in page
        assert "/rerun" not in page + web.get(f"/batches/{task['batch_id']}").text
        assert web.get(f"/api/tasks/{task['id']}/export/docx").content.startswith(b"PK")
        assert web.post("/api/tasks", json={"prompt": "Anything"}).status_code == 409
