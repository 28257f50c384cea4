"""The key of a whole run through the command: sent to the model, and found nowhere else."""

import json

from tests.support.packages import install_probe
from tests.support.scripted_model import Raw, in_turn, use

KEY = "sk-test-0123456789abcdef"


def test_the_key_reaches_no_tool_record_or_output(server, artemis, host, tmp_path):
    install_probe(host)
    case = {"id": "K", "title": "Key", "prompt": "List the variables", "plugins": ["probe"]}
    (tmp_path / "case.json").write_text(json.dumps({"cases": [case]}))
    server.decide = in_turn(
        use("probe_env"),
        use("probe_echo", text=KEY),
        Raw(400, {"error": {"message": f"cannot bill {KEY}"}}),
    )
    options = ["--model", "scripted", "--model-url", server.url]
    result = artemis("run", "case.json", *options, env={"ARTEMIS_MODEL_KEY": KEY}, exit=1)
    assert {each.headers["Authorization"] for each in server.asked} == {f"Bearer {KEY}"}
    variables, echo = host.tasks.get(host.tasks.list()[0].id).calls
    assert "PATH" in variables.data["env"]
    assert (echo.data, "cannot bill [key]" in result.stdout) == ({"text": "[key]"}, True)
    kept = [file.read_bytes() for file in host.home.rglob("*") if file.is_file()]
    assert KEY.encode() not in b"".join([*kept, (result.stdout + result.stderr).encode()])
